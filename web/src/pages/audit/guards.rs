//! Weakened guards, and a resource's whole life.

use askama::Template;
use interlock_protocol::api::{AuditEvent, LifeQuery, ResourceLife, Weakening, WeakeningQuery, WeakeningStatus};

use super::{Head, answered, cursor, keeping};
use crate::fields::Fields;
use crate::frame::{Forms, Frame, Section};
use crate::pages::Paged;
use crate::reply::Failure;
use crate::reply::{self, Reply};
use crate::ui::{self, Tone};
use crate::visit::{Member, Visit};

const FILTERS: [&str; 5] = ["pattern", "workspace", "status", "since", "until"];
const STATUSES: [WeakeningStatus; 5] = [
    WeakeningStatus::InForce,
    WeakeningStatus::Restored,
    WeakeningStatus::Gone,
    WeakeningStatus::Pending,
    WeakeningStatus::NotApplied,
];

#[derive(Template)]
#[template(path = "audit/overrides.html")]
struct OverridesPage<'a> {
    frame: Frame,
    forms: Forms,
    head: Head,
    filters: &'a Fields,
    found: Paged<Weakening>,
}

#[derive(Template)]
#[template(path = "audit/life.html")]
struct LifePage {
    frame: Frame,
    forms: Forms,
    life: ResourceLife,
}

/// A word, a shape and a colour.
pub(super) struct Mark {
    pub label: String,
    pub tone: Tone,
    pub icon: &'static str,
}

pub async fn overrides(visit: Visit<Member>) -> Reply {
    let (filters, cursor) = (&visit.fields, cursor(&visit.fields)?);
    let [pattern, workspace, status, since, until] = FILTERS.map(|name| filters.optional(name));
    let status = status.map(|status| status.parse()).transpose();
    let status = status.map_err(|_| Failure::invalid("`status` in this address is not known. Check the link."))?;
    let query =
        WeakeningQuery { pattern, workspace, status, since, until, before: cursor.before, limit: cursor.limit() };
    let (rows, forms) = answered(&visit, visit.control.weakened_guards(visit.actor(), &query).await)?;
    let page = OverridesPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms,
        head: Head::of(&visit, "/overrides"),
        filters,
        found: cursor.page(rows, |row| row.seq, |before| keeping(&visit, "/overrides", &FILTERS, ("before", before))),
    };
    reply::page(page.forms.status(), &page)
}

pub async fn life(visit: Visit<Member>) -> Reply {
    let [workspace, address] = ["workspace", "address"].map(|name| visit.fields.text(name).to_owned());
    let life = visit.control.resource_life(visit.actor(), &LifeQuery { workspace, address }).await?;
    let page = LifePage { frame: Frame::load(&visit, Section::Audit).await?, forms: Forms::new(&visit, None), life };
    reply::page(page.forms.status(), &page)
}

fn mark(label: impl Into<String>, tone: Tone, icon: &'static str) -> Mark {
    Mark { label: label.into(), tone, icon }
}

fn status_mark(status: &WeakeningStatus) -> Mark {
    match status {
        WeakeningStatus::InForce => mark("Applied, not back", Tone::Danger, "unlock"),
        WeakeningStatus::Restored => mark("Guard is back", Tone::Success, "lock"),
        WeakeningStatus::Gone => mark("Resource is gone", Tone::Neutral, "minus"),
        WeakeningStatus::Pending => mark("Not applied yet", Tone::Warning, "clock"),
        WeakeningStatus::NotApplied => mark("Never applied", Tone::Neutral, "cross"),
    }
}

pub(super) fn effect_mark(effect: &str) -> Mark {
    let (tone, icon) = match effect {
        "created" => (Tone::Success, "plus"),
        "updated" => (Tone::Info, "tilde"),
        "destroyed" => (Tone::Danger, "minus"),
        "forgotten" => (Tone::Warning, "cross"),
        _ => (Tone::Neutral, "arrow"),
    };
    mark(ui::words(effect), tone, icon)
}

fn event_mark(event: &AuditEvent) -> Mark {
    match event.kind.as_str() {
        "guard.restored" => mark("Guard is back", Tone::Success, "lock"),
        "guard.changed" if event.has("weakens") => mark("Guard weakened", Tone::Warning, "unlock"),
        "guard.changed" => mark("Guard changed", Tone::Neutral, "lock"),
        "run.signed" => mark("Override signed", Tone::Neutral, "pen"),
        "run.signature_voided" => mark("Signature voided", Tone::Neutral, "cross"),
        "run.signature_withdrawn" => mark("Signature withdrawn", Tone::Neutral, "cross"),
        kind => effect_mark(kind.trim_start_matches("resource.")),
    }
}

fn listed(event: &AuditEvent, detail: &str) -> Option<String> {
    Some(event.texts(detail).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
}
