//! The dashboard of drift, each workspace's checks, and their schedules.

mod chart;
mod dashboard;
mod schedules;

use askama::Template;
use interlock_control::Error;
use interlock_control::drift::checks::Scope;
use interlock_protocol::api::RunQuery;
use interlock_protocol::api::drift::checks::{Check, CheckOutcome, CheckSchedule, DriftStatus, span};
use interlock_rules::access::Permission;

use crate::frame::{Forms, Frame, Section};
use crate::links;
use crate::pages::settings::standing;
use crate::pages::{Cursor, Paged};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

const CHECKS_PER_PAGE: usize = 30;

#[derive(Template)]
#[template(path = "drift/checks.html")]
struct ChecksPage<'a> {
    frame: Frame,
    forms: Forms,
    status: &'a DriftStatus,
    checks: Paged<Check>,
    /// The workspace's own.
    own: Option<&'a CheckSchedule>,
    may_check: bool,
    may_schedule: bool,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/drift", dashboard::show),
        get("/orgs/{org}/drift/schedules", schedules::list),
        post("/orgs/{org}/drift/schedules", schedules::set_for_label),
        post("/orgs/{org}/drift/schedules/remove", schedules::remove_for_label),
        get("/orgs/{org}/workspaces/{workspace}/checks", show),
        post("/orgs/{org}/workspaces/{workspace}/checks", start),
        post("/orgs/{org}/workspaces/{workspace}/checks/schedule", set_schedule),
        post("/orgs/{org}/workspaces/{workspace}/checks/schedule/remove", remove_schedule),
    ]
}

async fn show(visit: Visit<Member>) -> Reply {
    page(&visit, None).await
}

async fn start(visit: Visit<Member>) -> Reply {
    match visit.control.drift_check(visit.actor(), visit.param("workspace")).await {
        Ok(started) => reply::redirect(&visit.links().run(&started.run.id)),
        Err(refusal) => page(&visit, Some(refusal)).await,
    }
}

async fn set_schedule(visit: Visit<Member>) -> Reply {
    back(&visit, schedules::set(&visit, Scope::Workspace(visit.param("workspace"))).await).await
}

async fn remove_schedule(visit: Visit<Member>) -> Reply {
    back(&visit, schedules::remove(&visit, Scope::Workspace(visit.param("workspace"))).await).await
}

async fn back(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    match refusal {
        Some(refusal) => page(visit, Some(refusal)).await,
        None => reply::redirect(&visit.links().checks(visit.param("workspace"))),
    }
}

async fn page(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let workspace = visit.workspace().await?;
    let (name, standing) = (&workspace.name, standing(workspace.role));
    let status = visit.control.drift_status(visit.actor(), name).await?;
    let cursor = Cursor { before: visit.fields.number("before")?, size: CHECKS_PER_PAGE };
    let query = RunQuery { before: cursor.before, limit: cursor.limit() };
    let (checks, url) = (visit.control.drift_checks(visit.actor(), name, &query).await?, visit.links().checks(name));
    let page = ChecksPage {
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
        checks: cursor.page(checks, |check| check.number, |before| links::with_query(&url, &[("before", before)])),
        own: status.schedules.iter().find(|schedule| schedule.workspace.is_some()),
        may_check: status.can_check && standing.allows(Permission::Operate),
        may_schedule: standing.allows(Permission::Administer),
        status: &status,
    };
    reply::page(page.forms.status(), &page)
}

impl ChecksPage<'_> {
    /// What was typed into the schedule's form if it was refused, and else what is set.
    fn filled(&self, field: &str) -> &str {
        match self.own.filter(|_| !self.forms.was_refused("schedule")) {
            Some(own) if field == "cron" => &own.cron,
            Some(own) => &own.time_zone,
            None => self.forms.typed("schedule", field),
        }
    }
}

impl links::Org {
    pub fn checks(&self, workspace: &str) -> String {
        format!("{}/checks", self.workspace(workspace))
    }
}

impl Badged for CheckOutcome {
    fn badge(&self) -> Badge {
        let (label, tone, icon) = match self {
            CheckOutcome::InSync => ("In sync", Tone::Success, "equal"),
            CheckOutcome::Drifted => ("Drifted", Tone::Warning, "tilde"),
            CheckOutcome::CouldNotCheck => ("Could not check", Tone::Danger, "question"),
        };
        Badge { label, tone, icon }
    }
}

/// Runner time, for templates.
pub fn time_spent(seconds: &f64) -> String {
    span(*seconds)
}
