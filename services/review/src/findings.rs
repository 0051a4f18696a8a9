//! What there is to say about a plan as a whole. Each message ends with the next step.

use interlock_config::{Configuration, Setting, address};

use crate::plan::Plan;
use crate::{Action, Cause, Finding, FindingKind, Inputs, Line, Masker, OutputChange, id};

/// How many addresses a message lists.
const MAX_NAMED: usize = 5;

/// Blocking findings come first.
pub(crate) fn findings(
    plan: &Plan,
    inputs: &Inputs,
    lines: &[Line],
    outputs: &[OutputChange],
    masker: &Masker,
) -> Vec<Finding> {
    let history = &inputs.history;
    let errored = plan.errored || history.engine_error.is_some();
    let mut findings = Vec::new();
    if errored {
        let tripped = inputs.config.and_then(|config| prevent_destroy_blocked(config, lines));
        findings.push(tripped.unwrap_or_else(|| plan_errored(history.engine_error.as_deref(), masker)));
    }
    let workspace = history.workspace.as_deref().unwrap_or("WORKSPACE");
    let over_empty_state = inputs.config.filter(|_| history.state_never_written);
    findings.extend(over_empty_state.and_then(|config| backend_replaced(config, workspace)));
    findings.extend(history.candidates.first().map(|newest| undecided_candidate(newest, workspace)));
    findings.extend(history.interrupted_run.as_deref().map(after_interruption));
    findings.extend(history.history_rewritten.as_deref().map(history_rewritten));
    findings.extend(history.base_lost.then(base_lost));
    findings.extend(plan.unread_lists.iter().map(|list| unread_list(list)));
    findings.extend(outputs.iter().filter(|output| output.action == Action::Unknown).map(unknown_output));
    findings.extend(reverts_drift(lines));
    // An errored plan always lacks entries.
    findings.extend((history.targeted || (!errored && plan.is_partial())).then(partial_plan));
    findings.extend(history.first_run.then(first_run));
    id::make_unique(findings.iter_mut().map(|finding| &mut finding.id));
    findings
}

/// `subject` tells apart several findings of one kind.
fn finding(kind: FindingKind, subject: &str, message: impl Into<String>) -> Finding {
    let (needs_sign_off, blocks) = match kind {
        FindingKind::PreventDestroyBlocked | FindingKind::PlanErrored | FindingKind::BackendReplaced => (false, true),
        FindingKind::MassDisappearance
        | FindingKind::HistoryRewritten
        | FindingKind::NotUnderstood
        | FindingKind::UndecidedCandidate => (true, false),
        _ => (false, false),
    };
    Finding { id: id::of_finding(kind, subject), needs_sign_off, blocks, kind, message: message.into(), hcl: None }
}

fn prevent_destroy_blocked(config: &Configuration, lines: &[Line]) -> Option<Finding> {
    // The guard does not cover deposed objects.
    let destroys = lines.iter().filter(|line| matches!(line.action, Action::Delete | Action::Replace));
    let tripped = destroys.filter(|line| line.deposed.is_none()).filter_map(|line| {
        let guard = config.resource(&address::block_of(&line.address))?.prevent_destroy.as_ref()?;
        let place = &guard.location;
        (guard.setting == Setting::On).then(|| format!("{} ({}:{})", line.address, place.file, place.line))
    });
    let message = format!(
        "prevent_destroy stops the plan from destroying {}. Undo the change that leads to it. \
         If the destroy is meant, remove the guard in a commit, which then needs a signature.",
        listed(tripped)?
    );
    Some(finding(FindingKind::PreventDestroyBlocked, "", message))
}

fn plan_errored(engine_error: Option<&str>, masker: &Masker) -> Finding {
    let next_step = match engine_error.map(str::trim).filter(|error| !error.is_empty()) {
        Some(error) => format!("Mend this error, then plan again: {}", masker.mask(error)),
        None => "Mend the error that the engine printed, then plan again.".to_owned(),
    };
    finding(FindingKind::PlanErrored, "", format!("Planning failed, so this plan cannot be applied. {next_step}"))
}

fn backend_replaced(config: &Configuration, workspace: &str) -> Option<Finding> {
    let backend = config.backend()?;
    let message = format!(
        "{} declares its own backend ({}), but Interlock's state for this workspace is empty, so the plan would \
         create everything a second time. Bring the state over with `interlock state push {workspace} FILE`, or, if \
         nothing exists yet, say so with `interlock workspace update {workspace} --new`. Then start a new run.",
        backend.file, backend.kind
    );
    Some(finding(FindingKind::BackendReplaced, "", message))
}

fn undecided_candidate(id: &str, workspace: &str) -> Finding {
    let message = format!(
        "An earlier apply left the state {id}, which this plan does not know, so it may create a second time what \
         that apply created. Decide on it first, with `interlock state adopt {workspace} {id}` or `interlock state \
         reject {workspace} {id}`, and plan again."
    );
    finding(FindingKind::UndecidedCandidate, id, message)
}

fn after_interruption(run: &str) -> Finding {
    let message = format!(
        "The last apply, {run}, was interrupted, so the state may lack some of what it did. \
         Check that nothing which this plan creates exists already."
    );
    finding(FindingKind::AfterInterruption, "", message)
}

fn history_rewritten(last_applied: &str) -> Finding {
    let message = format!(
        "This commit does not descend from {last_applied}, the last one whose apply started, so it may undo work \
         that is already applied. Compare the two before you sign, or merge that commit back into the branch."
    );
    finding(FindingKind::HistoryRewritten, last_applied, message)
}

fn base_lost() -> Finding {
    let message = "The stored configuration of the last accepted run is missing or damaged, so a removed guard would not \
                   show. Compare the two commits before you sign, and have the server's operator check the data directory.";
    finding(FindingKind::NotUnderstood, "the base", message)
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

fn reverts_drift(lines: &[Line]) -> Option<Finding> {
    let reverting = lines.iter().filter(|line| line.causes.contains(&Cause::Drift));
    let message = format!(
        "The apply undoes what was changed or deleted outside: {}. \
         Find out why that was done. To keep it, put it into the configuration first.",
        listed(reverting.map(|line| line.address.clone()))?
    );
    Some(finding(FindingKind::RevertsDrift, "", message))
}

fn partial_plan() -> Finding {
    let message = "The plan covers only a part of the configuration. Follow it with a whole plan, to see what is left.";
    finding(FindingKind::PartialPlan, "", message)
}

fn first_run() -> Finding {
    let message = "No earlier run of this workspace was accepted, so there are no guards to compare with. \
                   Check that nothing which the plan creates exists already.";
    finding(FindingKind::FirstRun, "", message)
}

/// None for an empty list.
fn listed(mut names: impl Iterator<Item = String>) -> Option<String> {
    let named: Vec<String> = names.by_ref().take(MAX_NAMED).collect();
    match names.count() {
        _ if named.is_empty() => None,
        0 => Some(named.join(", ")),
        more => Some(format!("{} and {more} more", named.join(", "))),
    }
}
