//! Files and modules that cannot be read, and in which a guard may therefore have changed.

use std::collections::HashMap;

use interlock_config::{Configuration, Reason, Unreadable, address};

use super::Changes;
use crate::causes::{Probe, Site};
use crate::{OverrideKind, Reading};

pub(super) fn compare(reading: Reading, base: &Configuration, config: &Configuration, changes: &mut Changes) {
    // A module that is called for the first time had no guard to lose.
    let now = changed(config, base).filter(|part| base.has_module(&part.module)).map(|part| (part, ""));
    for (part, when) in now.chain(changed(base, config).map(|part| (part, " as it was last applied"))) {
        let (name, site) = if part.is_whole_module() {
            (&part.module, Site::of(reading, &part.module, &part.module, &[] as &[&str]))
        } else {
            let (file, location) = (&part.location.file, part.location.clone());
            (file, Some(Site { declaration: file.clone(), location, probes: [Probe::whole_file(file)].into() }))
        };
        let message = format!(
            "{name} has changed, and cannot be read{when}: {}. Check by eye that it weakens no guard.",
            part.reason
        );
        changes.add(OverrideKind::GuardUnreadable, name, message, site).place_at(&part.location);
    }
}

/// What cannot be read on one side, and is not the very same on the other.
pub(super) fn changed<'c>(side: &'c Configuration, other: &Configuration) -> impl Iterator<Item = &'c Unreadable> {
    let mut by_module: HashMap<&str, Vec<&Unreadable>> = HashMap::new();
    other.unreadable().iter().for_each(|twin| by_module.entry(&twin.module).or_default().push(twin));
    let has_twin = move |part: &Unreadable| {
        by_module.get(part.module.as_str()).into_iter().flatten().any(|twin| twin.is_same_as(part))
    };
    side.unreadable().iter().filter(move |part| !has_twin(part) && !is_only_not_downloaded(part, side, other))
}

/// Whether the block lies in a module that `config` calls just as the base did, but has not downloaded.
pub(super) fn is_in_same_module(block: &str, base: &Configuration, config: &Configuration) -> bool {
    let mut around = config.unreadable().iter().filter(|part| address::within(block, &part.module).is_some());
    around.any(|part| is_only_not_downloaded(part, config, base))
}

/// A checkout in which `init` never ran lacks the modules that the other side has downloaded.
fn is_only_not_downloaded(part: &Unreadable, side: &Configuration, other: &Configuration) -> bool {
    let Some((own, others)) = side.calls().get(&part.module).zip(other.calls().get(&part.module)) else { return false };
    let is_remote = !own.source.starts_with('.');
    part.reason == Reason::ModuleMissing
        && is_remote
        && (&own.source, &own.constraint) == (&others.source, &others.constraint)
}
