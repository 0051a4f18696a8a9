//! Holds: outside changes that someone asked to keep, and what a plan may do beside them.

use std::collections::BTreeSet;

use interlock_config::address;
use serde::{Deserialize, Serialize};

use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::{Action, Cause, History, Line, Masker};

/// A hold that is in force.
#[derive(Debug, Clone)]
pub struct Hold {
    pub id: String,
    pub address: String,
    /// Who placed it, until when and why, in words.
    pub terms: String,
}

impl Hold {
    /// A key that holds a secret can be named only as it is shown.
    pub(crate) fn covers(&self, object: &str, masker: &Masker) -> bool {
        hold_covers(&self.address, object) || hold_covers(&self.address, &masker.mask_address(object))
    }
}

/// How the lines of a blocked plan stand to the holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldBack {
    /// The ids of the holds that block the plan.
    pub holds: BTreeSet<String>,
    pub held: BTreeSet<String>,
    /// The lines that no target reaches without bringing a held line along.
    pub entangled: BTreeSet<String>,
    /// The targets of a run that does all the rest.
    pub rest: BTreeSet<String>,
}

/// Whether a hold on `held` covers an object: that instance, every instance of a block, or all in a module.
pub fn hold_covers(held: &str, object: &str) -> bool {
    let mut steps = address::steps(object).peekable();
    let is_key = |step: &&str| step.starts_with('[');
    let fits = |step: &str| {
        if !is_key(&step) {
            steps.next_if(is_key);
        }
        steps.next() == Some(step)
    };
    address::steps(held).count() >= 2 && address::steps(held).all(fits)
}

/// Whether the line undoes what a hold on `held` keeps, or takes the object out from under it.
pub fn line_breaks_hold(line: &Line, held: &str) -> bool {
    breaks(
        line,
        [&line.address, line.previous_address.as_ref().unwrap_or(&line.address)].map(|at| hold_covers(held, at)),
    )
}

fn breaks(line: &Line, [is_held, was_held]: [bool; 2]) -> bool {
    let undoes = line.causes.contains(&Cause::Drift) || line.action.is_destructive() || line.action == Action::Unknown;
    (is_held && undoes) || (was_held && !is_held)
}

/// For each hold that the plan would break, the addresses by which it would.
pub(crate) fn broken<'c>(
    context: &'c Context,
    entries: &[(&ResourceChange, Action)],
    lines: &[Line],
) -> Vec<(&'c Hold, Vec<String>)> {
    let history = &context.inputs.history;
    let by_hold = history.holds.iter().map(|hold| {
        let covers = |at: &str| hold.covers(at, context.masker);
        let sides = |entry: &ResourceChange| [covers(&entry.address), covers(entry.earlier_address())];
        let by_lines = entries.iter().zip(lines).filter(|((entry, action), line)| {
            let sides = sides(entry);
            let overwrites =
                *action == Action::Update || (*action == Action::Create && history.former_objects.is_some());
            breaks(line, sides) || (sides[0] && overwrites && may_hide_drift(history))
        });
        let mut addresses: BTreeSet<String> = by_lines.map(|(_, line)| line.address.clone()).collect();
        // A plan that only refreshes has no lines, and records moves all the same.
        let moved_out = context.plan.drift.iter().filter(|entry| sides(entry) == [false, true]);
        addresses.extend(moved_out.map(|entry| context.masker.mask_address(&entry.address)));
        (hold, Vec::from_iter(addresses))
    });
    by_hold.filter(|(_, addresses)| !addresses.is_empty()).collect()
}

/// A state that Interlock did not write may have absorbed the outside change, which then reads as the configuration's.
fn may_hide_drift(history: &History) -> bool {
    history.first_run || history.base_lost || history.former_objects.is_some()
}

/// None where no hold blocks the plan.
pub(crate) fn held_back(context: &Context, entries: &[(&ResourceChange, Action)], lines: &[Line]) -> Option<HeldBack> {
    let broken = Some(broken(context, entries, lines)).filter(|broken| !broken.is_empty())?;
    let mut held_back = HeldBack {
        holds: broken.iter().map(|(hold, _)| hold.id.clone()).collect(),
        held: broken.into_iter().flat_map(|(_, addresses)| addresses).collect(),
        ..HeldBack::default()
    };
    let held: BTreeSet<String> = held_back.held.iter().map(|at| address::block_of(at).into_owned()).collect();
    let needed_by_held: BTreeSet<String> = held.iter().flat_map(|block| dependencies(context, block)).collect();
    let mut by_block = std::collections::HashMap::new();
    for ((entry, _), line) in entries.iter().zip(lines).filter(|(_, line)| !held_back.held.contains(&line.address)) {
        let block = entry.block();
        // A target brings along what it depends on; in a destroy, what depends on it.
        let is_entangled = *by_block.entry(block.to_string()).or_insert_with(|| match context.plan.only_deletes() {
            true => needed_by_held.contains(block.as_ref()),
            false => !dependencies(context, &block).is_disjoint(&held),
        });
        // An address with a secret in its key cannot be named.
        if is_entangled || line.address != entry.address {
            held_back.entangled.insert(line.address.clone());
        } else {
            held_back.rest.extend([&line.address].into_iter().chain(&line.previous_address).cloned());
        }
    }
    Some(held_back)
}

/// The blocks that a block refers to, directly or not.
fn dependencies(context: &Context, block: &str) -> BTreeSet<String> {
    let (mut found, mut ahead) = (BTreeSet::new(), vec![block.to_owned()]);
    while let Some(block) = ahead.pop() {
        let trace = |address: &str, path: &[&str]| context.wiring.trace(address, address, path);
        let of_calls = address::modules_around(&block)
            .flat_map(|call| ["count", "for_each", "depends_on"].map(|argument| trace(call, &[argument])));
        for trace in of_calls.chain([trace(&block, &[])]) {
            ahead.extend(trace.sources.iter().map(|source| source.block.clone()).filter(|at| found.insert(at.clone())));
        }
    }
    found
}
