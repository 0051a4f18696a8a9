//! The run: what it would change, who signs it, and what became of it.

pub mod actions;

use askama::Template;
use askama::filters::Safe;
use interlock_control::{Error, LogTail};
use interlock_protocol::api::approvals::{Comment, Comparison, Confirmable, Divergence, LineProgress, Step};
use interlock_protocol::api::drift::checks::CheckOutcome;
use interlock_protocol::api::drift::records::HeldRun;
use interlock_protocol::api::{Run, RunDetail, RunStatus};

use crate::frame::{Forms, Frame, Section};
use crate::plan::{self, Body, Entry, Plan, Reading, View};
use crate::reply::{self, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

/// How much of the lists that have no pages is sent until the reader asks for all.
const ROWS_SHOWN: usize = 50;
const COMMITS_SHOWN: usize = 10;
const COMMENTS_SHOWN: usize = 20;
const LOG_BYTES: usize = 32 << 10;

#[derive(Template)]
#[template(path = "run/page.html")]
struct RunPage<'a> {
    frame: Frame,
    forms: Forms,
    url: &'a str,
    view: &'a View,
    run: &'a Run,
    detail: &'a RunDetail,
    plan: Plan<'a>,
    /// Newest first.
    comments: &'a [Comment],
    may_comment: bool,
    /// The reader asked to comment on the entry in focus.
    is_commenting: bool,
    progress: &'a [LineProgress],
    comparison: Option<Comparison>,
    held: Option<HeldRun>,
    /// How many workspaces have a run of the same commit.
    reach: usize,
    shows_all_commits: bool,
    log: LogTail,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

pub async fn run_rest(visit: Visit<Member>) -> Reply {
    match visit.control.run_rest(visit.actor(), visit.param("run")).await {
        Ok(detail) => reply::redirect(&visit.links().run(&detail.run.id)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (control, actor, id) = (&visit.control, visit.actor(), visit.param("run"));
    let detail = control.run(actor, id).await?;
    let view = View::read(visit.links().run(&detail.run.id), &visit.fields)?;
    let (comments, progress) = (control.comments(actor, id).await?, control.run_progress(actor, id).await?);
    let reading =
        Reading { detail: &detail, comments: &comments, progress: &progress, reader: actor.name(), view: &view };
    let may_comment = control.may_comment(actor, id).await?;
    let page = RunPage {
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
        url: &view.url,
        view: &view,
        run: &detail.run,
        detail: &detail,
        plan: Plan::arrange(&reading),
        comments: &comments,
        may_comment,
        is_commenting: may_comment && visit.fields.optional("comment").is_some(),
        progress: &progress,
        comparison: control.run_compare(actor, id).await?,
        held: control.run_held(actor, id).await?,
        reach: control.commit_reach(actor, &detail.run.commit).await?,
        shows_all_commits: view.shows_all || visit.fields.text("commits") == "all",
        log: match visit.fields.text("log") {
            "omit" => LogTail::default(),
            _ => control.run_log_tail(actor, id, LOG_BYTES).await?,
        },
    };
    reply::page(page.forms.status(), &page)
}

impl RunPage<'_> {
    /// A runner that comes back can still settle an interrupted run.
    fn can_change(&self) -> bool {
        !self.run.status.has_ended() || self.run.status == RunStatus::Interrupted
    }

    fn check_outcome(&self) -> Option<CheckOutcome> {
        self.detail.check.as_ref()?.outcome
    }

    fn awaits_approval(&self) -> bool {
        self.run.status == RunStatus::AwaitingApproval
    }

    fn is_undecided(&self) -> bool {
        self.awaits_approval() || self.run.status == RunStatus::Approved
    }

    /// Past any that were superseded in their turn.
    fn newer_run(&self) -> Option<&str> {
        self.comparison.as_ref().map(|comparison| &*comparison.newer.id).or(self.run.superseded_by.as_deref())
    }

    fn awaits_newer_plan(&self) -> bool {
        let newer = self.comparison.as_ref().map(|comparison| comparison.newer.status);
        matches!(newer, Some(RunStatus::Queued | RunStatus::Planning))
    }

    /// Whoever may reject a run may also take their signatures from it.
    fn may_withdraw(&self) -> bool {
        self.detail.you.reject
    }

    fn own_signatures(&self) -> usize {
        let signatures = self.detail.items.iter().flat_map(|item| &item.signatures);
        signatures.filter(|signature| signature.by == self.frame.person).count()
    }

    fn lines_done(&self) -> usize {
        self.progress.iter().filter(|line| line.step == Step::Done).count()
    }

    fn list_limit(&self) -> usize {
        if self.view.shows_all { usize::MAX } else { ROWS_SHOWN }
    }

    fn commit_limit(&self) -> usize {
        if self.shows_all_commits { usize::MAX } else { COMMITS_SHOWN }
    }

    fn comment_limit(&self) -> usize {
        if self.view.shows_all { usize::MAX } else { COMMENTS_SHOWN }
    }

    /// Under an entry, those that the list at the page's end shows too.
    fn comments_shown<'c>(&self, of_entry: &[&'c Comment]) -> Vec<&'c Comment> {
        let first_left_out = self.comments.get(self.comment_limit()).map_or(0, |comment| comment.number);
        let is_shown =
            |comment: &&Comment| comment.number > first_left_out || comment.item.as_ref() == Some(&self.view.item);
        of_entry.iter().copied().filter(is_shown).collect()
    }

    /// What puts data at stake comes first.
    fn confirmable_shown(&self) -> Vec<&Confirmable> {
        let mut all: Vec<_> = self.comparison.iter().flat_map(|comparison| &comparison.confirmable).collect();
        all.sort_by_key(|one| !one.item.stateful);
        all.truncate(self.list_limit());
        all
    }

    fn body(&self, entry: &Entry) -> askama::Result<Option<Safe<String>>> {
        let body =
            Body { subject: entry.subject, kind: self.run.kind, links: &self.frame.links, run_url: String::new() };
        self.plan.budget.fit(&body, entry.is_focus)
    }

    fn digest(&self) -> &str {
        self.run.digest.as_deref().unwrap_or_default()
    }
}
