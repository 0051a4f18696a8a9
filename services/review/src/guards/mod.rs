//! Guards: which blocks have or had one, and what happened to them since the base.

mod moves;
mod prevent_destroy;

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Location, Removal, Setting, Unreadable, address};

use self::moves::Moves;
use crate::plan::Plan;
use crate::{Action, Inputs, Override, OverrideKind, id};

/// The blocks that are or were guarded, under their old addresses and their new ones.
pub(crate) fn guarded(plan: &Plan, inputs: &Inputs) -> BTreeSet<String> {
    let shown = moves::shown_by(plan);
    let guarded_in = |config: &Configuration| -> Vec<String> {
        let declared = config.resources().filter(|(_, resource)| *resource.prevent_destroy() != Setting::Off);
        let planned = shown.iter().flat_map(|(from, to)| to.iter().chain([from]));
        let suspected = planned.filter(|block| config.may_guard_unseen(block)).cloned();
        declared.map(|(block, _)| block).chain(suspected).collect()
    };
    let moves = Moves::new(inputs.config.into_iter().flat_map(Configuration::moves));
    let mut guarded = BTreeSet::new();
    for block in
        inputs.history.guarded.iter().cloned().chain(inputs.base.into_iter().chain(inputs.config).flat_map(guarded_in))
    {
        guarded.extend(shown.get(&block).into_iter().flatten().cloned());
        guarded.extend(moves.reachable_from(&block));
    }
    guarded
}

/// At most one override for each address and kind, in that order.
pub(crate) fn overrides(plan: &Plan, inputs: &Inputs) -> Vec<Override> {
    let mut found = forgotten(plan, inputs);
    if let (Some(base), Some(config)) = (inputs.base, inputs.config) {
        found.extend(prevent_destroy::changes(plan, base, config));
        found.extend(unreadable_parts(base, config));
    }
    found.sort_by(|left, right| (&left.address, left.kind).cmp(&(&right.address, right.kind)));
    found.dedup_by(|later, earlier| later.address == earlier.address && later.kind == earlier.kind);
    id::make_unique(found.iter_mut().map(|found| &mut found.id));
    found
}

fn new_override(kind: OverrideKind, address: &str, location: Option<&Location>, message: String) -> Override {
    Override {
        id: id::of_override(kind, address),
        needs_sign_off: kind.weakens_a_guard(),
        address: address.to_owned(),
        kind,
        file: location.map(|location| location.file.clone()),
        line: location.map(|location| location.line),
        message,
        commit: None,
    }
}

/// The blocks that the plan forgets, and those of the base that a new `removed` block will forget.
fn forgotten(plan: &Plan, inputs: &Inputs) -> Vec<Override> {
    let forgetting = |config: Option<&Configuration>| -> BTreeMap<String, Removal> {
        let removals = config.into_iter().flat_map(Configuration::removals).filter(|removal| removal.forgets);
        removals.map(|removal| (removal.from.clone(), removal)).collect()
    };
    let (before, now) = (forgetting(inputs.base), forgetting(inputs.config));
    let removal_of = |block: &str| now.values().find(|removal| address::within(block, &removal.from).is_some());

    let planned = plan.changes.iter().filter(|entry| entry.action() == Some(Action::Forget));
    let declared = inputs.base.into_iter().flat_map(Configuration::resources).map(|(block, _)| block);
    let declared =
        declared.filter(|block| removal_of(block).is_some_and(|removal| !before.contains_key(&removal.from)));
    let blocks: BTreeSet<String> = planned.map(|entry| entry.block().into_owned()).chain(declared).collect();
    let describe = |block: &String| {
        let message = format!("{block} leaves the state without being destroyed. It goes on existing, unmanaged.");
        let location = removal_of(block).map(|removal| &removal.location);
        new_override(OverrideKind::RemovedWithoutDestroy, block, location, message)
    };
    blocks.iter().map(describe).collect()
}

/// What cannot be read on one side, and is not the very same on the other.
fn unreadable_parts(base: &Configuration, config: &Configuration) -> Vec<Override> {
    // A module that is called for the first time had no guard to lose.
    let now = changed_unreadable(config, base).filter(|part| base.has_module(&part.module)).map(|part| (part, ""));
    let before = changed_unreadable(base, config).map(|part| (part, " as it was last applied"));
    let describe = |(part, when): (&Unreadable, &str)| {
        let (address, name) = match part.module.as_str() {
            module if part.is_whole_module() => (module.to_owned(), module),
            _ => (part.location.file.clone(), part.location.file.as_str()),
        };
        let message = format!(
            "{name} has changed, and cannot be read{when}: {}. Check by eye that it weakens no guard.",
            part.reason
        );
        new_override(OverrideKind::GuardUnreadable, &address, Some(&part.location), message)
    };
    now.chain(before).map(describe).collect()
}

fn changed_unreadable<'c>(side: &'c Configuration, other: &Configuration) -> impl Iterator<Item = &'c Unreadable> {
    side.unreadable().iter().filter(|part| !other.unreadable().iter().any(|twin| twin.is_same_as(part)))
}
