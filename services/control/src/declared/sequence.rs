//! The order of workspaces that a file leads to.

use std::collections::BTreeSet;

use interlock_protocol::api::declared::Mistake;
use interlock_rules::order::{self, Order};

use super::survey::Survey;
use super::wishes::Wish;

/// Judges the file's order together with that of the workspaces that it leaves out.
pub(super) fn find_cycle(survey: &Survey, wishes: &[Wish<'_>]) -> Option<Mistake> {
    let mut whole: Order = survey.live.iter().map(|(name, one)| (name.clone(), one.extras.after.clone())).collect();
    let mut changed = Vec::new();
    for wish in wishes {
        let after = &wish.wanted.extras.after;
        if whole.insert(wish.name().clone(), after.clone()).unwrap_or_default() != *after {
            changed.push(wish);
        }
    }
    changed.into_iter().find_map(|wish| {
        let cycle = order::check(&whole, [wish.name()]).err()?;
        Some(Mistake::at(wish.lines.of("after"), cycle.to_string()))
    })
}

/// Nothing can come after a workspace whose creation waits for a second person. One that is to do so keeps its present
/// order meanwhile, since the awaited one may be about to replace a step of it. Says whether any is affected.
pub(super) fn leave_out(awaited: &BTreeSet<String>, wishes: &mut [Wish<'_>]) -> bool {
    let mut any = false;
    for wish in wishes.iter_mut().filter(|wish| !awaited.contains(wish.name())) {
        let after = &mut wish.wanted.extras.after;
        if !after.is_disjoint(awaited) {
            *after = wish.present.map_or_else(|| &*after - awaited, |present| present.extras.after.clone());
            any = true;
        }
    }
    any
}
