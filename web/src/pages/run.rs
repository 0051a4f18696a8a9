//! The run: what it would change, who signs it, and what became of it.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::{Approve, Run, RunDetail, RunStatus, SignOff};

use super::log::Opening;
use super::reason;
use crate::frame::{Forms, Frame, Section};
use crate::plan::{self, Plan};
use crate::reply::{self, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

/// How many routine lines of each action are sent until the reader asks for all.
const ROUTINE_LINES_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "run/page.html")]
struct RunPage<'a> {
    frame: Frame,
    forms: Forms,
    url: String,
    run: &'a Run,
    detail: &'a RunDetail,
    plan: Plan<'a>,
    log: Opening,
    shows_all_lines: bool,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

pub async fn sign(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let sign_off = SignOff {
        digest: fields.text("digest").to_owned(),
        items: fields.all("item"),
        confirm: fields.all("confirm"),
        reason: fields.optional("reason"),
    };
    let result = visit.control.run_sign(visit.actor(), visit.param("run"), sign_off).await;
    answer(&visit, result, plan::next_step).await
}

pub async fn approve(visit: Visit<Member>) -> Reply {
    let approval = Approve { digest: visit.fields.text("digest").to_owned() };
    let result = visit.control.run_approve(visit.actor(), visit.param("run"), approval).await;
    answer(&visit, result, at_decision).await
}

pub async fn reject(visit: Visit<Member>) -> Reply {
    let result = visit.control.run_reject(visit.actor(), visit.param("run"), reason(&visit.fields)).await;
    answer(&visit, result, at_top).await
}

pub async fn cancel(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_cancel(visit.actor(), visit.param("run")).await, at_decision).await
}

pub async fn kill(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_kill(visit.actor(), visit.param("run")).await, at_decision).await
}

pub async fn plan_again(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_plan_again(visit.actor(), visit.param("run")).await, at_top).await
}

/// Goes on to the run, at the fragment that `place` chooses, or shows the refusal.
async fn answer(
    visit: &Visit<Member>,
    result: Result<RunDetail, Error>,
    place: fn(&RunDetail, &str) -> String,
) -> Reply {
    match result {
        Ok(detail) => reply::redirect(&(visit.links().run(&detail.run.id) + &place(&detail, visit.actor().name()))),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

fn at_top(_: &RunDetail, _: &str) -> String {
    String::new()
}

fn at_decision(_: &RunDetail, _: &str) -> String {
    "#decision".to_owned()
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let detail = visit.control.run(visit.actor(), visit.param("run")).await?;
    let page = RunPage {
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
        url: visit.links().run(&detail.run.id),
        run: &detail.run,
        detail: &detail,
        plan: Plan::arrange(&detail, visit.actor().name()),
        log: if visit.fields.text("log") == "omit" { Opening::default() } else { Opening::load(visit).await? },
        shows_all_lines: visit.fields.text("lines") == "all",
    };
    reply::page(page.forms.status(), &page)
}

impl RunPage<'_> {
    /// A runner that comes back can still settle an interrupted run.
    fn can_change(&self) -> bool {
        !self.run.status.has_ended() || self.run.status == RunStatus::Interrupted
    }

    fn awaits_approval(&self) -> bool {
        self.run.status == RunStatus::AwaitingApproval
    }

    fn routine_limit(&self) -> usize {
        if self.shows_all_lines { usize::MAX } else { ROUTINE_LINES_SHOWN }
    }

    fn digest(&self) -> &str {
        self.run.digest.as_deref().unwrap_or_default()
    }
}
