//! Sets the changes of this plan beside the weakenings of earlier runs.

use std::collections::BTreeSet;

use interlock_config::{Configuration, Setting};

use super::Changes;
use super::conditions::conditions;
use crate::plan::ResourceChange;
use crate::{Action, Line, Memory, OverrideKind, Reading, stateful};

impl Changes {
    /// A destroy shows the guard that an earlier run took away, unless it is back or this run takes it away again.
    pub fn show_lost_guards(
        &self,
        memory: &Memory,

        entries: &[(&ResourceChange, Action)],
        lines: &mut [Line],
        config: Option<&Configuration>,
    ) {
        for ((entry, _), line) in entries.iter().zip(lines).filter(|(_, line)| line.puts_data_at_stake()) {
            let block = entry.block();
            let is_back = |kind| match kind {
                OverrideKind::PreventDestroyRemoved => config
                    .and_then(|config| config.resource(&block))
                    .is_some_and(|resource| *resource.prevent_destroy() == Setting::On),
                _ => stateful::protection(entry, &entry.before()).is_some(),
            };
            let kinds = [OverrideKind::PreventDestroyRemoved, OverrideKind::DeletionProtectionDisabled];
            let mut lost = kinds.into_iter().filter(|kind| !self.has(&block, *kind) && !is_back(*kind));
            let lost = lost.find_map(|kind| memory.weakening(&entry.earlier_block(), kind));
            line.lost_guard = lost.cloned().map(Box::new);
        }
    }

    /// The earlier weakenings that this plan undoes in full. What it weakens itself is noted for later plans.
    pub fn restored(&self, memory: &mut Memory, reading: Reading) -> Vec<(String, OverrideKind)> {
        for (block, kind) in self.found.keys() {
            if let Some(parts) = parts(reading.base, block, *kind) {
                memory.strongest.entry(block.clone()).or_default().entry(*kind).or_insert(parts);
            }
        }
        let mut restored = Vec::new();
        for (block, kind) in self.tightened.iter().filter(|(block, kind)| !self.has(block, *kind)) {
            let once = memory.strongest.get(block).and_then(|kinds| kinds.get(kind));
            let is_whole = once.zip(parts(reading.config, block, *kind)).is_none_or(|(once, now)| match kind {
                OverrideKind::IgnoreChangesWidened => {
                    now.iter().all(|path| once.iter().any(|old| path.starts_with(old)))
                }
                _ => once.is_subset(&now),
            });
            if is_whole && memory.weakening(block, *kind).is_some() {
                memory.strongest.get_mut(block).into_iter().for_each(|kinds| _ = kinds.remove(kind));
                restored.push((block.clone(), *kind));
            }
        }
        restored
    }
}

/// The paths that a block ignores, or the digests of its conditions. None for the guards that are only on or off.
/// A digest that a later release makes differently only keeps a guard from being called restored.
fn parts(config: Option<&Configuration>, block: &str, kind: OverrideKind) -> Option<BTreeSet<String>> {
    match kind {
        OverrideKind::IgnoreChangesWidened => {
            let paths = config.and_then(|config| config.resource(block)?.ignored_paths()).unwrap_or_default();
            Some(paths.iter().map(|path| path.iter().map(|step| format!("{step:?}")).collect()).collect())
        }
        OverrideKind::ConditionRemoved => {
            Some(conditions(config, block).iter().map(|condition| condition.digest.to_string()).collect())
        }
        _ => None,
    }
}
