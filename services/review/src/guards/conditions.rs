//! Preconditions and postconditions that no longer check what they did.

use interlock_config::{Condition, Configuration, address};

use super::Changes;
use super::moves::Moves;
use crate::causes::Site;
use crate::{OverrideKind, Reading};

/// An edited condition counts as removed, since `true` is an edit too. Its message may change freely.
pub(super) fn compare(reading: Reading, earlier: &str, address: &str, changes: &mut Changes) {
    let (before, now) = (conditions(reading.base, earlier), conditions(reading.config, address));
    let lacks = |conditions: &[Condition], wanted: &Condition| {
        !conditions.iter().any(|kept| (&kept.kind, kept.digest) == (&wanted.kind, wanted.digest))
    };
    let Some(lost) = before.iter().find(|condition| lacks(now, condition)) else {
        if now.iter().any(|condition| lacks(before, condition)) {
            changes.tighten(address, OverrideKind::ConditionRemoved);
        }
        return;
    };
    let rewritten = now.iter().find(|condition| lacks(before, condition));
    let what = if rewritten.is_some() { "checks something else now" } else { "is gone" };
    let message = format!("A {} of {address} {what}, so it may let through what it stopped.", lost.kind);
    let is_output = address::split(address).1.starts_with("output.");
    let path = ["lifecycle", &lost.kind, "condition"];
    let site = Site::of(reading, earlier, address, &path[usize::from(is_output)..]);
    changes.add(OverrideKind::ConditionRemoved, address, message, site).place_at(&rewritten.unwrap_or(lost).location);
}

/// Those of data sources and outputs. They guard the whole plan, so they count also when their block goes.
pub(super) fn compare_others(
    reading: Reading,
    base: &Configuration,
    config: &Configuration,
    moves: &Moves,
    changes: &mut Changes,
) {
    for module in base.modules() {
        let declared = base.conditions(module).into_iter().flatten();
        for (name, before) in declared.filter(|(name, _)| name.starts_with("data.") || name.starts_with("output.")) {
            let earlier = address::join(module, name);
            for address in moves.reachable_from(&earlier) {
                let Some(in_module) = config.conditions(address::split(&address).0) else { continue };
                let is_renamed = |condition: &Condition| {
                    let new_blocks = in_module
                        .iter()
                        .filter(|(name, _)| conditions(Some(base), &address::join(module, name)).is_empty());
                    new_blocks.flat_map(|(_, conditions)| conditions).any(|kept| kept.digest == condition.digest)
                };
                if in_module.contains_key(name) || !before.iter().all(is_renamed) {
                    compare(reading, &earlier, &address, changes);
                }
            }
        }
    }
}

pub(super) fn conditions<'c>(config: Option<&'c Configuration>, address: &str) -> &'c [Condition] {
    let (module, name) = address::split(address);
    config.and_then(|config| config.conditions(module)?.get(name)).map_or(&[], Vec::as_slice)
}
