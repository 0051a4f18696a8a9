//! Searching the audit log: who destroyed something, and every event.

use askama::Template;
use interlock_protocol::api::{AuditEvent, AuditQuery, DestroyedQuery, Destruction};

use super::{Cursor, Paged};
use crate::fields::Fields;
use crate::frame::{Forms, Frame, Section};
use crate::links;
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

const ROWS_PER_PAGE: usize = 50;
const EVENT_FILTERS: [&str; 5] = ["pattern", "workspace", "run", "kind", "actor"];
/// Offered as the filter is typed.
const KIND_FAMILIES: [&str; 11] =
    ["resource", "guard", "run", "state", "request", "workspace", "variable", "member", "token", "repo", "org"];

#[derive(Template)]
#[template(path = "audit/destroyed.html")]
struct DestroyedPage<'a> {
    frame: Frame,
    forms: Forms,
    pattern: &'a str,
    found: Paged<Destruction>,
}

#[derive(Template)]
#[template(path = "audit/events.html")]
struct EventsPage<'a> {
    frame: Frame,
    forms: Forms,
    filters: &'a Fields,
    found: Paged<AuditEvent>,
}

pub async fn destroyed(visit: Visit<Member>) -> Reply {
    let cursor = Cursor { before: visit.fields.number("before")?, size: ROWS_PER_PAGE };
    let pattern = visit.fields.text("pattern").trim();
    let query = DestroyedQuery {
        pattern: if pattern.is_empty() { "*" } else { pattern }.to_owned(),
        before: cursor.before,
        limit: cursor.limit(),
    };
    let rows = visit.control.who_destroyed(visit.actor(), &query).await?;
    let address = |before: &str| links::with_query(&visit.links().audit(), &[("pattern", pattern), ("before", before)]);
    let page = DestroyedPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms: Forms::new(&visit, None),
        pattern,
        found: cursor.page(rows, |row| row.seq, address),
    };
    reply::page(page.forms.status(), &page)
}

pub async fn events(visit: Visit<Member>) -> Reply {
    let filters = &visit.fields;
    let cursor = Cursor { before: filters.number("before")?, size: ROWS_PER_PAGE };
    let [pattern, workspace, run, kind, actor] = EVENT_FILTERS.map(|name| filters.optional(name));
    let query = AuditQuery { pattern, workspace, run, kind, actor, before: cursor.before, limit: cursor.limit() };
    let rows = visit.control.audit_events(visit.actor(), &query).await?;
    let address = |before: &str| {
        let kept = EVENT_FILTERS.map(|name| (name, filters.text(name)));
        links::with_query(&visit.links().events(), &[&kept[..], &[("before", before)]].concat())
    };
    let page = EventsPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms: Forms::new(&visit, None),
        filters,
        found: cursor.page(rows, |row| row.seq, address),
    };
    reply::page(page.forms.status(), &page)
}

impl DestroyedPage<'_> {
    /// A pattern without wildcards matches only a whole address, which is rarely what was meant.
    fn wider_search(&self) -> Option<String> {
        let is_exact = !self.pattern.is_empty() && !self.pattern.contains(['*', '?']);
        is_exact.then(|| links::with_query(&self.frame.links.audit(), &[("pattern", &format!("*{}*", self.pattern))]))
    }
}

pub fn routes() -> Vec<crate::routes::Route> {
    use crate::routes::get;
    vec![get("/orgs/{org}/audit", destroyed), get("/orgs/{org}/audit/events", events)]
}
