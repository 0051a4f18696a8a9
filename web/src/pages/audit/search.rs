//! Searching the audit log: who destroyed something, and every event.

use askama::Template;
use interlock_protocol::api::{AuditEvent, AuditQuery, DestroyedQuery, Destruction};
use serde_json::Value;

use super::{Head, answered, cursor, keeping};
use crate::fields::Fields;
use crate::frame::{Forms, Frame, Section};
use crate::pages::Paged;
use crate::reply::{self, Reply};
use crate::visit::{Member, Visit};
use crate::{links, ui};

const DESTROYED_FILTERS: [&str; 4] = ["pattern", "workspace", "since", "until"];
const EVENT_FILTERS: [&str; 11] =
    ["pattern", "address", "type", "real_id", "workspace", "since", "until", "run", "kind", "actor", "person"];
/// Offered as the filter is typed.
#[rustfmt::skip]
const KIND_FAMILIES: [&str; 17] = [
    "resource", "guard", "run", "state", "request", "workspace", "variable", "policy", "freeze", "break_glass", "member",
    "account", "access", "token", "repo", "stream", "org",
];
/// The first of these details that an event has says what it is about.
const GISTS: [&str; 6] = ["override", "summary", "message", "name", "key", "trigger"];

#[derive(Template)]
#[template(path = "audit/destroyed.html")]
struct DestroyedPage<'a> {
    frame: Frame,
    forms: Forms,
    head: Head,
    filters: &'a Fields,
    pattern: &'a str,
    found: Paged<Destruction>,
}

#[derive(Template)]
#[template(path = "audit/events.html")]
struct EventsPage<'a> {
    frame: Frame,
    forms: Forms,
    head: Head,
    filters: &'a Fields,
    found: Paged<AuditEvent>,
}

/// A setting that an event changed.
struct Difference {
    name: String,
    before: String,
    after: String,
}

pub async fn destroyed(visit: Visit<Member>) -> Reply {
    let (filters, cursor) = (&visit.fields, cursor(&visit.fields)?);
    let [pattern, workspace, since, until] = DESTROYED_FILTERS.map(|name| filters.optional(name));
    let pattern = pattern.unwrap_or_else(|| "*".to_owned());
    let query = DestroyedQuery { pattern, workspace, since, until, before: cursor.before, limit: cursor.limit() };
    let (rows, forms) = answered(&visit, visit.control.who_destroyed(visit.actor(), &query).await)?;
    let page = DestroyedPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms,
        head: Head::of(&visit, ""),
        filters,
        pattern: filters.text("pattern").trim(),
        found: cursor.page(rows, |row| row.seq, |before| keeping(&visit, "", &DESTROYED_FILTERS, ("before", before))),
    };
    reply::page(page.forms.status(), &page)
}

pub async fn events(visit: Visit<Member>) -> Reply {
    let (filters, cursor) = (&visit.fields, cursor(&visit.fields)?);
    let [pattern, address, resource_type, real_id, workspace, since, until, run, kind, actor, person] =
        EVENT_FILTERS.map(|name| filters.optional(name));
    let (before, limit) = (cursor.before, cursor.limit());
    let query = AuditQuery {
        pattern,
        address,
        resource_type,
        real_id,
        workspace,
        since,
        until,
        run,
        kind,
        actor,
        person,
        before,
        limit,
    };
    let (rows, forms) = answered(&visit, visit.control.audit_events(visit.actor(), &query).await)?;
    let page = EventsPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms,
        head: Head::of(&visit, "/events"),
        filters,
        found: cursor.page(
            rows,
            |row| row.seq,
            |before| keeping(&visit, "/events", &EVENT_FILTERS, ("before", before)),
        ),
    };
    reply::page(page.forms.status(), &page)
}

impl DestroyedPage<'_> {
    /// A pattern without wildcards matches only a whole address, which is rarely what was meant.
    fn wider_search(&self) -> Option<String> {
        let is_exact = !self.pattern.is_empty() && !self.pattern.contains(['*', '?']);
        is_exact.then(|| links::with_query(&self.frame.links.audit(), &[("pattern", &format!("*{}*", self.pattern))]))
    }

    fn is_narrowed(&self) -> bool {
        DESTROYED_FILTERS[1..].iter().any(|name| self.filters.optional(name).is_some())
    }
}

fn gist(event: &AuditEvent) -> &str {
    GISTS.into_iter().find_map(|detail| event.text(detail)).filter(|gist| *gist != event.actor).unwrap_or_default()
}

/// Where an event has settings `before` and `after`, those that differ.
fn differences(event: &AuditEvent) -> Vec<Difference> {
    let side = |name| event.details.get(name).and_then(Value::as_object);
    let Some((before, after)) = side("before").zip(side("after")) else { return Vec::new() };
    let shown =
        |value: Option<&Value>| value.filter(|value| !value.is_null()).map_or_else(|| "not set".to_owned(), ui::plain);
    let names = before.keys().chain(after.keys().filter(|name| !before.contains_key(*name)));
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    changed
        .map(|name| Difference {
            name: ui::words(name),
            before: shown(before.get(name)),
            after: shown(after.get(name)),
        })
        .collect()
}
