//! Puts a review together, and gives its verdict.

use std::collections::BTreeSet;

use interlock_config::Configuration;

use crate::stateful::Statefulness;
use crate::{FORMAT_VERSION, Masker, OutputChange, Plan, Review, Secrets, Verdict, findings, guards, lines};

/// What a review knows besides the plan.
#[derive(Clone, Default)]
pub struct Inputs<'a> {
    /// The configuration that was planned.
    pub config: Option<&'a Configuration>,
    /// The configuration of the last accepted run.
    pub base: Option<&'a Configuration>,
    /// Where the engine is not known: the same two as the other engine reads them.
    pub other_reading: Option<Reading<'a>>,
    /// Matched against each line's address, block address and type.
    pub stateful_patterns: &'a [String],
    /// Likewise. A replacement that matches needs no signature, unless it is stateful or undoes an outside change.
    pub exemptions: &'a [String],
    pub known_secrets: &'a [String],
    pub history: History,
}

/// Two configurations, as one engine reads them.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    pub config: Option<&'a Configuration>,
    pub base: Option<&'a Configuration>,
}

/// What only the server knows.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// The workspace's name, for the commands in messages.
    pub workspace: Option<String>,
    /// States that runners delivered, and that nobody has yet adopted or rejected.
    pub candidates: Vec<String>,
    /// The last apply, if its outcome is unknown and no run was accepted since.
    pub interrupted_run: Option<String>,
    pub first_run: bool,
    /// There is a last accepted run, but its configuration cannot be read any more.
    pub base_lost: bool,
    pub targeted: bool,
    /// The engine exited with this error, so the plan is errored whatever its JSON says.
    pub engine_error: Option<String>,
    /// The last commit whose apply started, if this one does not descend from it.
    pub history_rewritten: Option<String>,
    /// Managed state is still the empty one that the workspace began with, and nobody declared the workspace new.
    pub state_never_written: bool,
    /// [`Reviewed::guarded`] of an earlier review.
    pub guarded: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub struct Reviewed {
    pub review: Review,
    /// The addresses of the blocks that are or were guarded, to be kept for the next review.
    pub guarded: BTreeSet<String>,
}

pub fn review(plan: &Plan, inputs: &Inputs) -> Reviewed {
    let masker = masker(plan, inputs);
    let mut guarded = guards::guarded(plan, inputs);
    let mut statefulness = Statefulness::new(inputs, &guarded);
    let lines = lines::lines(plan, inputs, &mut statefulness, &masker);
    let protected = statefulness.protected;
    guarded.extend(protected);

    let outputs = outputs(plan);
    let mut review = Review {
        format_version: FORMAT_VERSION,
        verdict: Verdict::Blocked,
        summary: lines::summary(&lines),
        drift: lines::drift(plan, &lines, &masker),
        overrides: guards::overrides(plan, inputs),
        findings: findings::findings(plan, inputs, &lines, &outputs, &masker),
        lines,
        outputs,
        versions: Vec::new(),
    };
    review.verdict = verdict(&review, plan);
    Reviewed { review, guarded }
}

fn masker(plan: &Plan, inputs: &Inputs) -> Masker {
    let mut secrets = Secrets::default();
    secrets.add_from_plan(plan);
    let variables = inputs.config.into_iter().chain(inputs.base).flat_map(Configuration::variables);
    let defaults = variables.filter(|variable| variable.sensitive).flat_map(|variable| &variable.default_texts);
    inputs.known_secrets.iter().chain(defaults).for_each(|secret| secrets.add(secret));
    secrets.masker()
}

fn outputs(plan: &Plan) -> Vec<OutputChange> {
    let changed = plan.outputs.iter().filter_map(|(name, change)| Some((name.clone(), change.action()?)));
    changed.map(|(name, action)| OutputChange { name, action }).collect()
}

fn verdict(review: &Review, plan: &Plan) -> Verdict {
    // A refresh-only plan has no lines, yet applying it is what brings drift and moves into the state.
    let records_drift = plan.is_refresh_only()
        && (!review.drift.is_empty() || plan.drift.iter().any(|entry| entry.moved_from().is_some()));
    if review.findings.iter().any(|finding| finding.blocks) {
        Verdict::Blocked
    } else if !review.items().is_empty() {
        Verdict::NeedsSignOff
    } else if !review.lines.is_empty() || !review.outputs.is_empty() || records_drift {
        Verdict::Safe
    } else {
        Verdict::NoChanges
    }
}
