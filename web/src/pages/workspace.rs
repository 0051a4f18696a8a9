//! One workspace: its hold, its runs, its settings and its state.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::{NewRun, Request, Run, RunQuery, StateVersion, Variable, Workspace};
use interlock_rules::access::{Permission, Standing};

use super::{Cursor, Paged, reason, requests};
use crate::frame::{Forms, Frame, Section};
use crate::links;
use crate::reply::{self, Failure, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

const RUNS_PER_PAGE: usize = 20;
const STATE_VERSIONS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "workspace/page.html")]
struct WorkspacePage {
    frame: Frame,
    forms: Forms,
    url: String,
    workspace: Workspace,
    runs: Paged<Run>,
    variables: Vec<Variable>,
    versions: Vec<StateVersion>,
    requests: Vec<Request>,
    may_start_runs: bool,
    may_request: bool,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

pub async fn start_run(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let (destroy, refresh_only) = match fields.text("mode") {
        "plan" => (false, false),
        "destroy" => (true, false),
        "refresh" => (false, true),
        _ => return Err(Failure::invalid("The form names no kind of run. Go back and choose one.")),
    };
    let run = NewRun { destroy, refresh_only, replace: fields.lines("replace"), target: fields.lines("target") };
    match visit.control.run_start(visit.actor(), visit.param("workspace"), run).await {
        Ok(started) => reply::redirect(&visit.links().run(&started.run.id)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn force_unlock(visit: Visit<Member>) -> Reply {
    let workspace = visit.param("workspace");
    requested(&visit, visit.control.state_force_unlock(visit.actor(), workspace, reason(&visit.fields)).await).await
}

pub async fn adopt_candidate(visit: Visit<Member>) -> Reply {
    let (workspace, id) = (visit.param("workspace"), visit.param("candidate"));
    requested(&visit, visit.control.candidate_adopt(visit.actor(), workspace, id, reason(&visit.fields)).await).await
}

pub async fn reject_candidate(visit: Visit<Member>) -> Reply {
    let (workspace, id) = (visit.param("workspace"), visit.param("candidate"));
    requested(&visit, visit.control.candidate_reject(visit.actor(), workspace, id, reason(&visit.fields)).await).await
}

async fn requested(visit: &Visit<Member>, result: Result<Request, Error>) -> Reply {
    match result {
        Ok(request) => reply::redirect(&visit.links().request(&request.id)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (control, actor) = (&visit.control, visit.actor());
    let workspace = control.workspace(actor, visit.param("workspace")).await?;
    let (name, url) = (&workspace.name, visit.links().workspace(&workspace.name));
    let cursor = Cursor { before: visit.fields.number("before")?, size: RUNS_PER_PAGE };
    let runs = control.runs(actor, name, &RunQuery { before: cursor.before, limit: cursor.limit() }).await?;
    let mut requests = requests::pending(visit).await?;
    requests.retain(|request| request.workspace.as_ref() == Some(name));
    let standing = Standing { role: Some(workspace.role), is_person: true, reads_raw_state: false };
    let page = WorkspacePage {
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
        runs: cursor.page(runs, |run| run.number, |before| links::with_query(&url, &[("before", before)])),
        variables: control.variables(actor, name).await?,
        versions: control.state_versions(actor, name).await?,
        requests,
        may_start_runs: standing.allows(Permission::Operate),
        may_request: standing.allows(Permission::RequestStateChange),
        url,
        workspace,
    };
    reply::page(page.forms.status(), &page)
}
