//! Plans that would undo what a hold keeps.

use super::Entries;
use crate::drift::broken_holds;
use crate::lines::Context;
use crate::words::listed;
use crate::{Finding, FindingKind, Line};

pub(super) fn findings(context: &Context, entries: &Entries, lines: &[Line]) -> Vec<Finding> {
    let run = context.inputs.history.run.as_deref().unwrap_or("RUN");
    let findings = broken_holds(context, entries, lines).into_iter().filter_map(|(hold, addresses)| {
        let message = format!(
            "The plan would revert, destroy or move what is on hold: {}. {} Write the live values into the \
             configuration with `interlock drift adopt --run {run}`, apply only the other lines with \
             `interlock drift run-rest {run}`, or end the hold with `interlock drift release {}`.",
            listed(addresses.into_iter())?,
            hold.terms,
            hold.id
        );
        Some(super::finding(FindingKind::DriftHeld, &hold.id, message))
    });
    findings.collect()
}
