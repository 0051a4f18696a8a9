//! One commit across many workspaces, for people.

use interlock_protocol::api::RunStatus;
use interlock_protocol::api::approvals::{ChangeGroup, CommitReview, CommitRun, Decision, DecisionResult};
use interlock_review::{FORMAT_VERSION, Review, Summary, Verdict};

use super::inbox::risk;
use crate::commands::run::view::status;
use crate::output::{Page, Tone, format};
use crate::review::View;

pub fn review(commit: CommitReview) -> Page {
    let CommitReview { commit, subject, author, runs, groups } = commit;
    let mut page =
        Page::saying(Tone::Strong.of(format!("{} {subject}", format::commit(&commit))) + format!(", by {author}"));
    page.section(Tone::Strong.of(format::count(runs.len(), "workspace")), |page| {
        page.columns(runs.iter().map(|one| {
            let also =
                (one.other_commits > 0).then(|| format!("with {}", format::count(one.other_commits, "earlier commit")));
            [
                one.run.workspace.as_str().into(),
                one.run.id.as_str().into(),
                status(one.run.status),
                risk(one.risk.as_ref()),
                also.into(),
            ]
        }));
    });
    let awaiting: Vec<&CommitRun> = runs.iter().filter(|one| one.run.status == RunStatus::AwaitingApproval).collect();
    for group in groups {
        changes(&mut page, group, awaiting.len());
    }
    for one in awaiting.iter().filter(|one| one.stateful_pending > 0) {
        let purpose = format!("Data is at stake in {}. To sign those lines one by one:", one.run.workspace);
        page.step(purpose, &["run", "show", &one.run.id]);
    }
    let ready = awaiting.iter().filter(|one| one.is_open_to_caller() && one.stateful_pending == 0);
    let plans: Vec<String> =
        ready.map(|one| format!("{}:{}", one.run.id, one.run.digest.as_deref().unwrap_or_default())).collect();
    if !plans.is_empty() {
        page.section(format!("To sign and approve exactly {}:", format::count(plans.len(), "plan")).into(), |page| {
            page.line(Tone::Command.of(format::shell(&["interlock", "commit", "approve", &commit]) + " \\"));
            for (plan, at) in plans.iter().zip(1..) {
                let more = if at == plans.len() { "" } else { " \\" };
                page.line(Tone::Command.of(format!("  {}{more}", format::shell(&["--run", plan]))));
            }
        });
    }
    page
}

pub fn decisions(decisions: Vec<Decision>) -> Page {
    let rows = decisions.iter().map(|decision| {
        let tone = match decision.result {
            DecisionResult::Approved => Tone::Good,
            DecisionResult::Waiting => Tone::Caution,
            DecisionResult::Refused => Tone::Danger,
        };
        let Decision { workspace, run, result, signed, message } = decision;
        [
            workspace.as_str().into(),
            run.as_str().into(),
            tone.of(result.to_string()),
            signed.to_string().into(),
            message.as_str().into(),
        ]
    });
    Page::list(["WORKSPACE", "RUN", "RESULT", "SIGNED", ""], rows, "No run was chosen.")
}

/// A group reads like the review of one plan.
fn changes(page: &mut Page, group: ChangeGroup, awaiting: usize) {
    let ChangeGroup { workspaces, lines, overrides, findings, outputs } = group;
    page.gap();
    page.line(Tone::Strong.of(match workspaces.len() {
        all if all == awaiting && all > 1 => format!("== In all {all} workspaces"),
        _ => format!("== In {}", workspaces.join(", ")),
    }));
    let review = Review {
        format_version: FORMAT_VERSION,
        verdict: Verdict::NeedsSignOff,
        summary: Summary::default(),
        lines,
        drift: Vec::new(),
        overrides,
        findings,
        outputs,
        versions: Vec::new(),
    };
    let where_in_full = "The commit's page shows every value.";
    let view = View { review: &review, in_full: false, where_in_full, all_signed: false, signatures: &|_, _| () };
    view.parts().for_each(|part| page.append(part));
}
