//! Gathering what the comment on a pull request says, and editing it no more often than is of use.

use aws_lc_rs::digest::{SHA256, digest};
use chrono::Utc;
use interlock_protocol::api::previews::{self as api, PullStage, PullState, WorkspacePreview};
use interlock_review::Review;
use interlock_review::markdown::DEFAULT_LIMIT;
use interlock_review::markdown::pull::{Comment, Fate, Outcome, Overlap, PlanResult, Planned, Stage, render};
use interlock_rules::forges::{LastEdit, edit_waits_until, is_under_way};
use interlock_rules::run::RunStatus;
use interlock_store::Repo;
use interlock_store::forges::{Connection, SentComment};
use interlock_store::previews::PullRequest;

use super::calls::client_kind;
use super::reports::Step;
use crate::merges::PullOutcome;
use crate::previews::PullReport;
use crate::{Control, Error, Result, blocking};

impl Control {
    pub(super) async fn send_comment(&self, connection: &Connection, repo: &Repo, pull: &PullRequest) -> Result<Step> {
        let db = self.store.read();
        let (org, last) = (db.get(&repo.org_id).await?, db.sent_comment(&connection.id, pull.number).await?);
        let view = self.pull_view(&db, &org, repo, pull.clone(), |_| true).await?;
        let outcomes = self.pull_outcomes(repo, pull.number).await?;
        if last.is_none() && outcomes.is_empty() && !is_worth_a_comment(&view) {
            return Ok(Step::Unchanged);
        }
        let previews = view.previews.iter().filter_map(|preview| Some(preview.run.as_ref()?.status));
        let is_interim = (pull.is_open() && view.stage == PullStage::Pending)
            || previews.chain(outcomes.iter().map(|outcome| *outcome.run.status)).any(is_under_way);
        let last_edit = last.as_ref().filter(|last| last.digest.is_some()).map(|last| LastEdit {
            at: last.edited_at,
            is_of_head: last.head_commit == pull.head_commit,
            interim_edits: last.interim_edits,
        });
        if let Some(until) = last_edit.and_then(|last| edit_waits_until(last, is_interim, Utc::now())) {
            return Ok(Step::MoreAt(until));
        }

        let Some(report) = self.pull_report(&repo.id, pull.number).await? else { return Ok(Step::Unchanged) };
        let site = format!("{}/orgs/{}", self.public_url(), org.name);
        let limit = client_kind(*connection.kind).comment_limit().min(DEFAULT_LIMIT);
        let text = blocking(move || Ok(render(&comment(&site, &report, &outcomes), limit))).await?;
        let text_digest = Some(hex::encode(digest(&SHA256, text.as_bytes())));
        if last.as_ref().is_some_and(|last| last.digest == text_digest) {
            return Ok(Step::Unchanged);
        }
        let in_a_row = last_edit.filter(|last| last.is_of_head).map_or(0, |last| last.interim_edits);
        let edit = SentComment {
            connection_id: connection.id.clone(),
            number: pull.number,
            org_id: org.id,
            digest: None,
            head_commit: pull.head_commit.clone(),
            interim_edits: if is_interim { in_a_row + 1 } else { 0 },
            edited_at: Utc::now(),
        };
        self.note_comment(&edit).await?;
        let (number, marker) = (u64::try_from(pull.number).map_err(Error::internal)?, repo.id.to_string());
        if let Err(error) = self.call_forge(connection, move |forge| forge.put_comment(number, &marker, &text)).await? {
            return Ok(Step::Failed(error));
        }
        self.note_comment(&SentComment { digest: text_digest, ..edit }).await.map(|()| Step::Sent)
    }

    async fn note_comment(&self, comment: &SentComment) -> Result<()> {
        let mut tx = self.store.begin().await?;
        tx.save_sent_comment(comment).await?;
        Ok(tx.commit().await?)
    }
}

/// Most pull requests of a shared repository concern no workspace. Their status says so, and mails nobody.
fn is_worth_a_comment(view: &api::PullRequest) -> bool {
    view.state == PullState::Open
        && match view.stage {
            PullStage::Pending => false,
            PullStage::NeedsAllowance | PullStage::Conflict | PullStage::Failed => true,
            PullStage::Previewed => view.previews.iter().any(|preview| !preview.switched_off),
        }
}

fn comment<'a>(site: &str, report: &'a PullReport, outcomes: &'a [PullOutcome]) -> Comment<'a> {
    let view = &report.view;
    let message = view.message.as_deref().unwrap_or_default();
    let previews = view.previews.iter().zip(&report.reviews);
    let overlaps = view.overlaps.iter().map(|overlap| Overlap {
        number: overlap.number,
        url: format!("{site}/pulls/{}/{}", view.repo, overlap.number),
        workspace: &overlap.workspace,
        addresses: &overlap.addresses,
    });
    Comment {
        url: &view.url,
        head: &view.head_commit,
        base: &view.base_branch,
        stage: match (view.state, view.stage) {
            (PullState::Merged, _) => Stage::Merged,
            (PullState::Closed, _) => Stage::Closed,
            (_, PullStage::Pending) => Stage::Unexamined,
            (_, PullStage::NeedsAllowance) => Stage::AwaitsAllowance(message),
            (_, PullStage::Conflict) => Stage::Conflicts(&view.conflicts),
            (_, PullStage::Failed) => Stage::NotPreviewed(message),
            (_, PullStage::Previewed) => Stage::Examined,
        },
        previews: previews.map(|(preview, review)| planned(view, preview, review.as_ref())).collect(),
        overlaps: overlaps.collect(),
        outcomes: outcomes.iter().map(|one| outcome(site, one)).collect(),
    }
}

fn planned<'a>(pull: &api::PullRequest, preview: &'a WorkspacePreview, review: Option<&'a Review>) -> Planned<'a> {
    Planned {
        workspace: &preview.workspace,
        url: preview.run.as_ref().map_or(&pull.url, |run| &run.url).clone(),
        result: match (&preview.run, review) {
            (_, Some(review)) => PlanResult::Reviewed(review),
            (Some(run), None) if is_under_way(run.status) => PlanResult::UnderWay,
            (Some(run), None) => PlanResult::Missing(run.error.as_deref()),
            (None, None) => PlanResult::Missing(preview.switched_off.then_some("Its previews are switched off.")),
        },
        is_outdated: preview.outdated && pull.state == PullState::Open,
    }
}

fn outcome<'a>(site: &str, outcome: &'a PullOutcome) -> Outcome<'a> {
    let run = &outcome.run;
    let fate = match *run.status {
        RunStatus::Queued | RunStatus::Planning => Fate::Planning,
        RunStatus::AwaitingApproval if run.pending.is_empty() => Fate::AwaitsApproval,
        RunStatus::AwaitingApproval => Fate::AwaitsSignature,
        RunStatus::Approved => Fate::Approved,
        RunStatus::Applying => Fate::Applying,
        RunStatus::Applied => Fate::Applied,
        RunStatus::NoChanges => Fate::NoChanges,
        RunStatus::Blocked => Fate::Blocked,
        RunStatus::Rejected => Fate::Rejected,
        RunStatus::Failed => Fate::Failed,
        RunStatus::Interrupted => Fate::Interrupted,
        RunStatus::Cancelled if run.approved_at.is_some() => Fate::Stopped,
        RunStatus::Planned | RunStatus::Superseded | RunStatus::Stale | RunStatus::Cancelled => Fate::NotApplied,
    };
    Outcome {
        workspace: &outcome.workspace.name,
        url: format!("{site}/runs/{}", run.id),
        fate,
        summary: run.summary.as_ref().map(|summary| summary.0),
        notes: [run.error.clone(), outcome.difference.clone()].into_iter().flatten().collect(),
    }
}
