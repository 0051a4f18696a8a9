//! Says the moves of many objects in as few `moved` blocks as do just the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use interlock_config::address;

use crate::{Action, Plan};

/// One block can move a whole resource or module, if all that is in it moves alike and nothing is there yet.
pub(super) fn collapse<'a>(
    plan: &Plan,
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
) -> BTreeSet<(&'a str, &'a str)> {
    let pairs: Vec<_> = pairs.map(|(from, to)| shared_scopes(from, to)).collect();
    let mut covered: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    pairs.iter().flatten().for_each(|scopes| *covered.entry(*scopes).or_default() += 1);

    // For each scope: how many objects it holds now, and how many the plan wants in it.
    let mut counts: HashMap<&str, (usize, usize)> =
        covered.keys().flat_map(|(from, to)| [(*from, (0, 0)), (*to, (0, 0))]).collect();
    for entry in plan.changes.iter().filter(|entry| !pairs.is_empty() && entry.is_managed()) {
        for end in scope_ends(&entry.address) {
            if let Some((held, wanted)) = counts.get_mut(&entry.address[..end]) {
                *held += usize::from(entry.action() != Some(Action::Create));
                *wanted += usize::from(!entry.is_delete());
            }
        }
    }
    let is_whole = |&&(from, to): &&(&str, &str)| {
        // The engines refuse a move from what is still declared, even if it has no instances.
        let is_declared = !from.ends_with(']') && plan.configuration.has_block(&address::block_of(from));
        counts[from] == (covered[&(from, to)], 0) && counts[to].0 == 0 && !is_declared
    };
    pairs.iter().filter_map(|scopes| scopes.iter().find(is_whole).or(scopes.last()).copied()).collect()
}

/// What remains of two addresses as their common ending is taken away, shortest first. The last are the addresses.
fn shared_scopes<'a>(from: &'a str, to: &'a str) -> Vec<(&'a str, &'a str)> {
    let ends = scope_ends(from).into_iter().rev().zip(scope_ends(to).into_iter().rev());
    let shared = ends.take_while(|&(from_end, to_end)| from[from_end..] == to[to_end..]);
    let scopes = shared.map(|(from_end, to_end)| (&from[..from_end], &to[..to_end]));
    let is_sound = |(from, to): &(&str, &str)| {
        from != to && address::within(to, from).is_none() && address::within(from, to).is_none()
    };
    let mut scopes: Vec<_> = scopes.filter(is_sound).collect();
    scopes.reverse();
    scopes
}

/// Where a module call, a resource or an instance of either ends in an address.
fn scope_ends(address: &str) -> Vec<usize> {
    let (mut ends, mut names) = (Vec::new(), 0);
    for step in address::steps(address) {
        names += usize::from(!step.starts_with('['));
        if names % 2 == 0 {
            ends.push(step.as_ptr().addr() - address.as_ptr().addr() + step.len());
        }
    }
    ends
}
