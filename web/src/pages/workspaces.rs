//! An organization's front page: what awaits a person, then every workspace.

use askama::Template;
use interlock_protocol::api::{Request, Run, RunStatus, Workspace};

use super::requests;
use super::settings::FirstPlan;
use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "workspaces.html")]
struct WorkspacesPage {
    frame: Frame,
    forms: Forms,
    workspaces: Vec<Workspace>,
    requests: Vec<Request>,
    first_plan: FirstPlan,
}

pub async fn list(visit: Visit<Member>) -> Reply {
    let mut workspaces = visit.control.workspaces(visit.actor()).await?;
    workspaces.sort_by(|a, b| (a.held.is_none(), &a.name).cmp(&(b.held.is_none(), &b.name)));
    let page = WorkspacesPage {
        frame: Frame::load(&visit, Section::Workspaces).await?,
        forms: Forms::new(&visit, None),
        first_plan: if workspaces.is_empty() { FirstPlan::load(&visit).await? } else { FirstPlan::default() },
        workspaces,
        requests: requests::pending(&visit).await?,
    };
    reply::page(page.forms.status(), &page)
}

impl WorkspacesPage {
    /// The longest wait first.
    fn awaiting_approval(&self) -> Vec<&Run> {
        let latest = self.workspaces.iter().filter_map(|workspace| workspace.latest_run.as_ref());
        let mut runs: Vec<&Run> = latest.filter(|run| run.status == RunStatus::AwaitingApproval).collect();
        runs.sort_by_key(|run| run.created_at);
        runs
    }
}
