//! Programs that the configuration runs, of which a plan shows nothing.

use std::collections::BTreeSet;

use interlock_config::{Configuration, Provisioner, address};

use super::Entries;
use crate::lines::Context;
use crate::words::listed;
use crate::{Action, Finding, FindingKind};

pub(super) fn finding(context: &Context, entries: &Entries) -> Option<Finding> {
    let removals: Vec<_> = context
        .inputs
        .config
        .into_iter()
        .flat_map(Configuration::removals)
        .filter(|removal| !removal.provisioners.is_empty())
        .collect();
    let mut running = BTreeSet::new();
    for (entry, action) in entries {
        let block = entry.block();
        let (creates, destroys) =
            (matches!(action, Action::Create | Action::Replace), matches!(action, Action::Delete | Action::Replace));
        let runs = |provisioner: &&Provisioner| if provisioner.on_destroy { destroys } else { creates };
        let of_removal =
            removals.iter().filter(|removal| removal.from == block).flat_map(|removal| &removal.provisioners);
        let kinds: Vec<&str> = match context.inputs.config.and_then(|config| config.resource(&block)) {
            Some(resource) => {
                resource.provisioners.iter().filter(runs).map(|provisioner| provisioner.kind.as_str()).collect()
            }
            // The plan's copy does not say when they run.
            None if creates || destroys => context
                .plan
                .configuration
                .provisioners(&block)
                .chain(of_removal.map(|provisioner| provisioner.kind.as_str()))
                .collect(),
            None => Vec::new(),
        };
        running.extend(kinds.into_iter().map(|kind| format!("{block} ({kind})")));
    }
    let is_program = |block: &&str| address::split(block).1.starts_with("data.external.");
    running.extend(context.plan.configuration.blocks().filter(is_program).map(str::to_owned));
    let message = format!(
        "Commands run that the plan does not show, with the credentials of the run: {}. Read them in the configuration.",
        listed(running.into_iter())?
    );
    Some(super::finding(FindingKind::RunsCommands, "", message))
}
