//! Where the objects of a block end up.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Move, address};

use crate::plan::Plan;

/// A module that moves into itself would lead on for ever.
const MAX_DESTINATIONS: usize = 1_000;

/// Moves between block addresses.
pub(crate) struct Moves {
    /// From a resource or a module, to each place that it or some of its instances go.
    written: BTreeMap<String, BTreeSet<String>>,
}

impl Moves {
    pub fn new(moves: impl Iterator<Item = Move>) -> Moves {
        let mut written: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for Move { from, to } in moves {
            written.entry(address::block_of(&from).into()).or_default().insert(address::block_of(&to).into());
        }
        Moves { written }
    }

    /// The block itself, and every block that a chain of moves leads to.
    pub fn reachable_from(&self, block: &str) -> BTreeSet<String> {
        let mut reached = BTreeSet::new();
        let mut ahead = std::collections::VecDeque::from([block.to_owned()]);
        while let Some(block) = ahead.pop_front().filter(|_| reached.len() < MAX_DESTINATIONS) {
            if !reached.contains(&block) {
                ahead.extend(self.one_step_from(&block));
                reached.insert(block);
            }
        }
        reached
    }

    fn one_step_from(&self, block: &str) -> Vec<String> {
        let ends = block.match_indices('.').map(|(dot, _)| dot).chain([block.len()]);
        let mut next = Vec::new();
        for (scope, rest) in ends.map(|end| block.split_at(end)) {
            next.extend(self.written.get(scope).into_iter().flatten().map(|to| format!("{to}{rest}")));
        }
        next
    }
}

/// For each block that had objects, the blocks that the plan lists them under now.
pub(super) fn shown_by(plan: &Plan) -> BTreeMap<String, BTreeSet<String>> {
    let mut shown: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let existing = plan.changes.iter().filter(|entry| entry.action() != Some(crate::Action::Create));
    // A refresh-only plan shows its moves as drift.
    let moved_in_refresh = plan.drift.iter().filter(|entry| entry.moved_from().is_some());
    for entry in existing.chain(moved_in_refresh).filter(|entry| entry.is_managed()) {
        shown.entry(entry.earlier_block().into_owned()).or_default().insert(entry.block().into_owned());
    }
    shown
}
