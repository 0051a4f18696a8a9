//! What only the server can find, from a workspace's past.

use interlock_config::Configuration;

use super::finding;
use crate::{Finding, FindingKind, Inputs};

pub(super) fn findings(inputs: &Inputs) -> Vec<Finding> {
    let history = &inputs.history;
    let workspace = history.workspace.as_deref().unwrap_or("WORKSPACE");
    let over_empty_state = inputs.config.filter(|_| history.state_never_written);
    let findings = [
        over_empty_state.and_then(|config| backend_replaced(config, workspace)),
        history.candidates.first().map(|newest| undecided_candidate(newest, workspace)),
        history.interrupted_run.as_deref().map(after_interruption),
        history.history_rewritten.as_deref().map(history_rewritten),
        history.base_lost.then(base_lost),
        history.first_run.then(first_run),
    ];
    findings.into_iter().flatten().collect()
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
    let message = "What was stored of the last accepted run is missing or damaged, so a removed guard may not \
                   show. Compare the two commits before you sign, and have the server's operator check the data directory.";
    finding(FindingKind::NotUnderstood, "the base", message)
}

fn first_run() -> Finding {
    let message = "No earlier run of this workspace was accepted, so there are no guards to compare with. \
                   Check that nothing which the plan creates exists already.";
    finding(FindingKind::FirstRun, "", message)
}
