//! Sets the changes of this plan beside the weakenings of earlier runs.

use interlock_config::{Configuration, Setting};

use super::Changes;
use crate::plan::ResourceChange;
use crate::{Action, Line, Memory, OverrideKind, stateful};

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

    /// The earlier weakenings that this plan undoes.
    pub fn restored(&self, memory: &Memory) -> Vec<(String, OverrideKind)> {
        let undoes = |(block, kind): &&(String, OverrideKind)| {
            !self.has(block, *kind) && memory.weakening(block, *kind).is_some()
        };
        self.tightened.iter().filter(undoes).cloned().collect()
    }
}
