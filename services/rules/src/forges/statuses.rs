//! The statuses of a commit that is the head of pull requests: one for each workspace, and one overall.
//!
//! Branch protection can require the overall one, so it is green only when everything is known and planned. A plan
//! that needs signatures is green: those are given after the merge, so red would keep it from ever getting them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::run::RunStatus;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    Success,
    Pending,
    /// Never to be decided. Unlike a failure, it is no cause for a forge to send mail.
    Cancelled,
    Failure,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub light: Light,
    pub description: String,
    pub url: String,
}

/// How far the head of a pull request has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Unexamined,
    AwaitsAllowance,
    Conflicts,
    Unreadable,
    /// Every workspace that it concerns has its preview.
    Examined,
}

#[derive(Debug, Clone)]
pub struct OpenPull {
    pub progress: Progress,
    pub url: String,
    pub previews: Vec<Preview>,
}

#[derive(Debug, Clone)]
pub struct Preview {
    pub workspace: String,
    pub url: String,
    pub state: PreviewState,
    pub needs_signature: bool,
    /// What the plan does, in a few words.
    pub brief: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PreviewState {
    SwitchedOff,
    AwaitsAllowance,
    /// The base has changed what the workspace reads since it was planned.
    Outdated,
    Run(RunStatus),
}

const AWAITS_ALLOWANCE: &str = "Waits for a person to allow this commit.";

/// By name, what the forge shows. `None` where a call may or may not have reached it.
pub type Shown = BTreeMap<String, Option<Status>>;

/// The statuses that differ from those shown, in the order in which to send them.
///
/// A status belongs to a commit, so `pulls` are all open pull requests with that head, and the worst counts. Else one
/// against a branch that nothing tracks would turn another green.
pub fn to_send(name: &str, pulls: &[OpenPull], shown: &Shown) -> Vec<(String, Status)> {
    let mut wanted: BTreeMap<String, Status> = BTreeMap::new();
    for preview in pulls.iter().flat_map(|pull| &pull.previews) {
        let (context, status) = (format!("{name}/{}", preview.workspace), of_preview(preview));
        if wanted.get(&context).is_none_or(|other| other.light < status.light) {
            wanted.insert(context, status);
        }
    }
    let overall = pulls.iter().map(overall).max_by_key(|status| status.light);
    let is_examined = pulls.iter().all(|pull| pull.progress == Progress::Examined);
    for (context, status) in shown {
        // One under an earlier name follows the overall status, since branch protection may still require it.
        let is_unconcerned = is_examined && context.starts_with(&format!("{name}/"));
        if let Some(status) = left_over(status.as_ref(), overall.as_ref(), is_unconcerned) {
            wanted.entry(context.clone()).or_insert(status);
        }
    }
    wanted.extend(overall.map(|status| (name.to_owned(), status)));

    let is_news = |(context, status): &(String, Status)| shown.get(context).and_then(Option::as_ref) != Some(status);
    let mut news: Vec<(String, Status)> = wanted.into_iter().filter(is_news).collect();
    // Sending can stop halfway, so what holds a merge back goes first, and what allows it last.
    news.sort_by_key(|(context, status)| {
        let holds_back = status.light != Light::Success;
        Reverse((holds_back, (context == name) == holds_back))
    });
    news
}

/// For a status that no preview stands behind any more.
fn left_over(shown: Option<&Status>, overall: Option<&Status>, is_unconcerned: bool) -> Option<Status> {
    match overall {
        Some(overall) if is_unconcerned => Some(status(Light::Success, "No longer concerned.", &overall.url)),
        Some(overall) => Some(overall.clone()),
        None => shown
            .filter(|shown| shown.light == Light::Pending)
            .map(|shown| status(Light::Cancelled, "The pull request moved on before this was planned.", &shown.url)),
    }
}

/// A pending status says nothing that changes as runs advance, so it is sent once.
fn of_preview(preview: &Preview) -> Status {
    use PreviewState::{AwaitsAllowance, Outdated, Run, SwitchedOff};
    let (light, description) = match preview.state {
        SwitchedOff => (Light::Success, "Previews are switched off here.".to_owned()),
        AwaitsAllowance => (Light::Pending, AWAITS_ALLOWANCE.to_owned()),
        Outdated => (Light::Pending, "The base has changed since this plan. Push, or ask for a new one.".to_owned()),
        Run(RunStatus::Queued | RunStatus::Planning) => (Light::Pending, "Planning.".to_owned()),
        Run(RunStatus::Planned) if preview.needs_signature => {
            (Light::Success, format!("Needs a signature after the merge: {}.", preview.brief))
        }
        Run(RunStatus::Planned) => (Light::Success, format!("Planned: {}.", preview.brief)),
        Run(RunStatus::Blocked) => (Light::Failure, "The plan is blocked.".to_owned()),
        Run(RunStatus::Failed) => (Light::Failure, "The plan failed.".to_owned()),
        Run(_) => (Light::Failure, "The plan was stopped before it had a result.".to_owned()),
    };
    Status { light, description, url: preview.url.clone() }
}

fn overall(pull: &OpenPull) -> Status {
    let worst = pull.previews.iter().map(|preview| of_preview(preview).light).max();
    let any_is = |state| pull.previews.iter().any(|preview| preview.state == state);
    let to_sign = pull.previews.iter().filter(|preview| preview.needs_signature).count();
    let (light, description) = match (pull.progress, worst) {
        (Progress::AwaitsAllowance, _) => (Light::Pending, AWAITS_ALLOWANCE),
        (Progress::Conflicts, _) => (Light::Failure, "It conflicts with its base, so there is nothing to plan."),
        (Progress::Unreadable, _) => (Light::Failure, "Interlock cannot preview this commit."),
        (Progress::Examined, Some(Light::Pending)) if any_is(PreviewState::AwaitsAllowance) => {
            (Light::Pending, AWAITS_ALLOWANCE)
        }
        (Progress::Examined, Some(Light::Pending)) if any_is(PreviewState::Outdated) => {
            (Light::Pending, "The base has changed since a plan. Push, or ask for a new one.")
        }
        (Progress::Unexamined, _) | (Progress::Examined, Some(Light::Pending)) => (Light::Pending, "Planning."),
        (Progress::Examined, Some(Light::Cancelled | Light::Failure)) => {
            (Light::Failure, "A plan is blocked or has no result.")
        }
        (Progress::Examined, None) => (Light::Success, "No workspace is concerned."),
        (Progress::Examined, Some(Light::Success)) if to_sign > 0 => {
            (Light::Success, "Planned. It needs a signature after the merge.")
        }
        (Progress::Examined, Some(Light::Success)) if any_is(PreviewState::SwitchedOff) => {
            (Light::Success, "It concerns a workspace whose previews are switched off.")
        }
        (Progress::Examined, Some(Light::Success)) => (Light::Success, "Planned. Nothing needs a signature."),
    };
    status(light, description, &pull.url)
}

fn status(light: Light, description: &str, url: &str) -> Status {
    Status { light, description: description.to_owned(), url: url.to_owned() }
}
