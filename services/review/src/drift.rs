//! What changed or vanished outside.

use std::collections::BTreeMap;

use crate::plan::{Plan, ResourceChange};
use crate::{Action, Cause, Drift, DriftKind, Line, Masker};

pub(crate) fn drift(plan: &Plan, lines: &[Line], masker: &Masker) -> Vec<Drift> {
    // A change that looks like noise, or that the state has absorbed, is drift all the same when the plan undoes it.
    let reverted = lines.iter().filter(|line| line.causes.contains(&Cause::Drift));
    let kind = |line: &Line| if line.action == Action::Create { DriftKind::Deleted } else { DriftKind::Changed };
    let mut kinds: BTreeMap<_, _> = reverted.map(|line| (line.address.clone(), kind(line))).collect();
    for entry in plan.drift.iter().filter(|entry| entry.is_managed() && entry.deposed.is_none()) {
        let address = masker.mask_address(&entry.address);
        if entry.is_delete() {
            kinds.insert(address, DriftKind::Deleted);
        } else if !kinds.contains_key(&address) && has_changed(entry) {
            kinds.insert(address, DriftKind::Changed);
        }
    }
    kinds.into_iter().map(|(address, kind)| Drift { address, kind }).collect()
}

fn has_changed(entry: &ResourceChange) -> bool {
    entry.change.action().is_some() && !entry.before().survives_refresh_as(&entry.change.after())
}
