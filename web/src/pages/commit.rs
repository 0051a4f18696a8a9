//! One commit in all the workspaces that it concerns.

use askama::Template;
use askama::filters::Safe;
use interlock_control::Error;
use interlock_protocol::api::approvals::{
    ApproveCommit, ChangeGroup, CommitReview, CommitRun, Decision, DecisionResult, SeenPlan,
};
use interlock_protocol::api::{RunKind, RunStatus};

use crate::frame::{Forms, Frame, Section};
use crate::plan::{self, Body, Budget, Subject, Window};
use crate::reply::{self, Failure, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

const CHANGES_PER_PAGE: usize = 200;
/// A group of up to this many changes is unfolded from the start.
const UNFOLDED: usize = 4;
const NAMES_SHOWN: usize = 6;

#[derive(Template)]
#[template(path = "commit/page.html")]
struct CommitPage<'a> {
    frame: Frame,
    forms: Forms,
    review: &'a CommitReview,
    /// The changes of the page in view, under their groups.
    groups: Vec<(&'a ChangeGroup, Vec<Subject<'a>>)>,
    shows_every_item: bool,
    window: Window,
    budget: Budget,
    /// What the form just did.
    decisions: Vec<Decision>,
    /// After a refusal, the plans that were ticked.
    chosen: Option<Vec<String>>,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, Ok(Vec::new())).await
}

/// Answers with the page itself, since what happened to each run is kept nowhere in one piece.
pub async fn approve(visit: Visit<Member>) -> Reply {
    let runs = visit.fields.all("run").iter().map(|seen| SeenPlan::parse(seen)).collect::<Result<_, _>>();
    let approve = ApproveCommit { runs: runs.map_err(Failure::invalid)?, reason: visit.fields.optional("reason") };
    render(&visit, visit.control.commit_approve(visit.actor(), visit.param("commit"), approve).await).await
}

async fn render(visit: &Visit<Member>, decided: Result<Vec<Decision>, Error>) -> Reply {
    let review = visit.control.commit_review(visit.actor(), visit.param("commit")).await?;
    let url = visit.links().commit(&review.commit);
    let mut places = Vec::new();
    for (at, group) in review.groups.iter().enumerate() {
        let signed: Vec<bool> = subjects(group).into_iter().map(Subject::needs_sign_off).collect();
        places.extend((0..signed.len().max(1)).map(|position| (at, position, signed.get(position) == Some(&true))));
    }
    let count_signed = |places: &[(usize, usize, bool)]| places.iter().filter(|(_, _, signed)| *signed).count();
    let all_signed = count_signed(&places);
    if places.len() > CHANGES_PER_PAGE {
        // One group's routine lines must not push another's destroy off the first page.
        places.sort_by_key(|(_, _, signed)| !signed);
    }
    let page = visit.fields.number("page")?.unwrap_or(1);
    let window = Window::cut(&mut places, CHANGES_PER_PAGE, page, |page| format!("{url}?page={page}#changes"));
    let groups = places.chunk_by(|one, other| one.0 == other.0).map(|part| {
        let (group, first) = (&review.groups[part[0].0], part[0].1);
        (group, subjects(group).into_iter().skip(first).take(part.len()).collect())
    });
    let page = CommitPage {
        frame: Frame::load(visit, Section::Inbox).await?,
        forms: Forms::new(visit, decided.as_ref().err().cloned()),
        review: &review,
        groups: groups.collect(),
        shows_every_item: count_signed(&places) == all_signed,
        window,
        budget: Budget::default(),
        chosen: decided.is_err().then(|| visit.fields.all("run")),
        decisions: decided.unwrap_or_default(),
    };
    reply::page(page.forms.status(), &page)
}

/// The gravest first.
fn subjects(group: &ChangeGroup) -> Vec<Subject<'_>> {
    let mut all: Vec<_> = Subject::all(&group.lines, &group.overrides, &group.findings).collect();
    all.sort_by_key(|subject| (!subject.puts_data_at_stake(), !subject.needs_sign_off(), subject.line().is_some()));
    all
}

impl CommitPage<'_> {
    fn awaiting(&self) -> Vec<&CommitRun> {
        self.review.runs.iter().filter(|one| one.run.status == RunStatus::AwaitingApproval).collect()
    }

    fn losing_data(&self) -> Vec<&str> {
        let awaiting = self.awaiting().into_iter();
        let losing = awaiting.filter(|one| one.risk.as_ref().is_some_and(|risk| risk.stateful > 0));
        losing.map(|one| &*one.run.workspace).collect()
    }

    fn distinct_changes(&self) -> usize {
        self.review.groups.iter().map(|group| group.lines.len() + group.overrides.len() + group.outputs.len()).sum()
    }

    fn items_to_sign(&self) -> usize {
        self.awaiting().iter().map(|one| one.run.pending.len()).sum()
    }

    fn can_approve_any(&self) -> bool {
        self.review.runs.iter().any(CommitRun::is_open_to_caller)
    }

    fn number_of(&self, result: DecisionResult) -> usize {
        self.decisions.iter().filter(|decision| decision.result == result).count()
    }

    /// Only what this act would carry through to an approval, and what this page shows, is ticked from the start.
    fn is_ticked(&self, one: &CommitRun) -> bool {
        let is_in_view = self.shows_every_item || one.run.pending.is_empty();
        self.chosen.as_ref().map_or(one.stateful_pending == 0 && is_in_view, |chosen| chosen.contains(&seen(one)))
    }

    fn run_url(&self, workspace: &str) -> String {
        let at = self.review.runs.binary_search_by(|one| one.run.workspace.as_str().cmp(workspace));
        at.map_or_else(
            |_| self.frame.links.workspace(workspace),
            |at| self.frame.links.run(&self.review.runs[at].run.id),
        )
    }

    fn body(&self, group: &ChangeGroup, subject: &Subject) -> askama::Result<Option<Safe<String>>> {
        let run_url = self.run_url(&group.workspaces[0]);
        self.budget.fit(&Body { subject: *subject, kind: RunKind::Tracked, links: &self.frame.links, run_url }, false)
    }
}

fn seen(one: &CommitRun) -> String {
    format!("{}:{}", one.run.id, one.run.digest.as_deref().unwrap_or_default())
}
