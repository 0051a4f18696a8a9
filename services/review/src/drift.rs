//! What changed or vanished outside: by object for the review, and by attribute for the server's records.

mod abandoned;
mod holds;
mod model;
mod movers;
mod security;
mod survey;

use std::collections::BTreeMap;

pub use self::abandoned::abandoned;
pub use self::holds::{HeldBack, Hold, hold_covers, line_breaks_hold};
pub(crate) use self::holds::{broken as broken_holds, held_back};
pub use self::model::{Concern, Drifted, DriftedKind, Mover, PathStep};
pub use self::movers::Check;
pub(crate) use self::survey::survey;

use crate::plan::{Plan, ResourceChange};
use crate::{Action, Cause, Drift, DriftKind, Line, Masker, parallel};

/// Attributes that move with nothing but time.
const CLOCKS: [&str; 3] = ["latest_restorable_time", "earliest_restorable_time", "earliest_restore_date"];

pub(crate) fn drift(plan: &Plan, lines: &[Line], masker: &Masker) -> Vec<Drift> {
    // A change that looks like noise, or that the state has absorbed, is drift all the same when the plan undoes it.
    let reverted = lines.iter().filter(|line| line.causes.contains(&Cause::Drift));
    let kind = |line: &Line| if line.action == Action::Create { DriftKind::Deleted } else { DriftKind::Changed };
    let mut kinds: BTreeMap<_, _> = reverted.map(|line| (line.address.clone(), kind(line))).collect();
    let found = parallel::in_shares(&plan.drift, |_, entries| {
        let current = entries.iter().filter(|entry| entry.is_managed() && entry.deposed.is_none());
        let judged = current.filter_map(|entry| match masker.mask_address(&entry.address) {
            address if entry.is_delete() => Some((address, DriftKind::Deleted)),
            address => (!kinds.contains_key(&address) && has_changed(entry)).then_some((address, DriftKind::Changed)),
        });
        judged.collect::<Vec<_>>()
    });
    kinds.extend(found.into_iter().flatten());
    kinds.into_iter().map(|(address, kind)| Drift { address, kind }).collect()
}

fn has_changed(entry: &ResourceChange) -> bool {
    let (recorded, found) = (entry.before(), entry.change.after());
    let mut attributes = recorded.zip(&found).filter(|(name, _, _)| !CLOCKS.contains(name));
    entry.change.action().is_some() && attributes.any(|(_, recorded, found)| !recorded.survives_refresh_as(found))
}
