//! What there is to say about a plan as a whole. Each message ends with the next step.

mod collisions;
mod commands;
mod custody;
mod errors;
mod held;
mod history;
mod index_shift;
mod outside;
mod provider_target;
mod renames;

pub(crate) use self::custody::move_unproven;
use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::{Action, Finding, FindingKind, Line, OutputChange, id};

/// The entry of each line.
type Entries<'a> = [(&'a ResourceChange<'a>, Action)];

/// In the order of their kinds, so those that block come first.
pub(crate) fn findings(context: &Context, entries: &Entries, lines: &[Line], outputs: &[OutputChange]) -> Vec<Finding> {
    let Context { plan, inputs, .. } = context;
    let errored = plan.errored == Some(true) || inputs.history.engine_error.is_some();
    let mut findings = history::findings(inputs);
    findings.extend(custody::findings(inputs, lines));
    findings.extend(held::findings(context, entries, lines));
    findings.extend(if errored { Some(errors::errored(context, lines)) } else { errors::may_have_failed(context) });
    findings.extend(plan.unread_lists.iter().map(|list| unread_list(list)));
    findings.extend(outputs.iter().filter(|output| output.action == Action::Unknown).map(unknown_output));
    let target_changes = provider_target::findings(context);
    findings.extend(outside::finding(context, lines, !target_changes.is_empty()));
    findings.extend(target_changes);
    findings.extend(collisions::finding(context, entries));
    let shifts = index_shift::find(context, entries, lines);
    findings.extend(renames::finding(context, entries, lines, &shifts));
    findings.extend(shifts.iter().map(index_shift::Shift::finding));
    findings.extend(commands::finding(context, entries));
    // An errored plan always lacks entries.
    findings.extend((inputs.history.targeted || (!errored && plan.is_partial())).then(partial_plan));
    findings.sort_by_key(|finding| finding.kind);
    id::make_unique(findings.iter_mut().map(|finding| &mut finding.id));
    findings
}

/// `subject` tells apart several findings of one kind.
fn finding(kind: FindingKind, subject: &str, message: impl Into<String>) -> Finding {
    let (needs_sign_off, blocks) = match kind {
        FindingKind::StateLost
        | FindingKind::PreventDestroyBlocked
        | FindingKind::PlanErrored
        | FindingKind::BackendReplaced
        | FindingKind::WorkspaceNameChanged
        | FindingKind::MoveUnproven
        | FindingKind::DriftHeld => (false, true),
        FindingKind::RecreatesObjects
        | FindingKind::MassDisappearance
        | FindingKind::HistoryRewritten
        | FindingKind::NotUnderstood
        | FindingKind::UndecidedCandidate => (true, false),
        _ => (false, false),
    };
    Finding { id: id::of_finding(kind, subject), needs_sign_off, blocks, kind, message: message.into(), hcl: None }
}

fn moved_block(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n")
}

fn unread_list(name: &str) -> Finding {
    let what = match name {
        "action_invocations" => "The apply will run provider actions, which can do anything",
        "deferred_changes" | "deferred_action_invocations" => "The engine put off a part of this plan",
        _ => "The plan has a part that is new to Interlock",
    };
    let message =
        format!("{what} (`{name}`). The review does not cover it: read the engine's own plan before you sign.");
    finding(FindingKind::NotUnderstood, name, message)
}

fn unknown_output(output: &OutputChange) -> Finding {
    let message = format!(
        "The plan does something to the output {} that Interlock does not know. \
         Read the engine's own plan before you sign.",
        output.name
    );
    finding(FindingKind::NotUnderstood, &format!("output.{}", output.name), message)
}

fn partial_plan() -> Finding {
    let message = "The plan covers only a part of the configuration. Follow it with a whole plan, to see what is left.";
    finding(FindingKind::PartialPlan, "", message)
}
