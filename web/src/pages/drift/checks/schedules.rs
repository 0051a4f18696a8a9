//! All schedules, and the forms for those of labels.

use askama::Template;
use interlock_control::Error;
use interlock_control::drift::checks::Scope;
use interlock_protocol::api::drift::checks::{CheckSchedule, NewCheckSchedule};
use interlock_rules::access::Permission;

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "drift/schedules.html")]
struct SchedulesPage {
    frame: Frame,
    forms: Forms,
    schedules: Vec<CheckSchedule>,
    may_set: bool,
}

pub async fn list(visit: Visit<Member>) -> Reply {
    page(&visit, None).await
}

pub async fn set_for_label(visit: Visit<Member>) -> Reply {
    back(&visit, set(&visit, Scope::Label(visit.fields.text("label"))).await).await
}

pub async fn remove_for_label(visit: Visit<Member>) -> Reply {
    back(&visit, remove(&visit, Scope::Label(visit.fields.text("label"))).await).await
}

/// Gives the refusal.
pub(super) async fn set(visit: &Visit<Member>, scope: Scope<'_>) -> Option<Error> {
    let (cron, time_zone) = (visit.fields.text("cron").to_owned(), visit.fields.optional("time_zone"));
    visit.control.drift_schedule_set(visit.actor(), scope, NewCheckSchedule { cron, time_zone }).await.err()
}

/// Gives the refusal.
pub(super) async fn remove(visit: &Visit<Member>, scope: Scope<'_>) -> Option<Error> {
    match visit.control.drift_schedule_remove(visit.actor(), scope).await.err()? {
        // It is the schedule that is gone, and not the page.
        Error::NotFound(message) => Some(Error::Invalid(message)),
        refusal => Some(refusal),
    }
}

async fn back(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    match refusal {
        Some(refusal) => page(visit, Some(refusal)).await,
        None => reply::redirect(&format!("{}/schedules", visit.links().drift())),
    }
}

async fn page(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let page = SchedulesPage {
        schedules: visit.control.drift_schedules(visit.actor()).await?,
        frame: Frame::load(visit, Section::Drift).await?,
        forms: Forms::new(visit, refusal),
        may_set: visit.actor().allows(Permission::Administer),
    };
    reply::page(page.forms.status(), &page)
}
