//! Reports for a range of dates, laid out for paper too.

use actix_web::web::Bytes;
use askama::Template;
use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use interlock_protocol::api::{ReportKind, ReportQuery, ReportedChange, ReportedException, RoleHeld};

use super::guards::effect_mark;
use super::{Head, answered, download, keeping};
use crate::fields::Fields;
use crate::frame::{Forms, Frame, Section};
use crate::reply::Failure;
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

const SCOPE: [&str; 3] = ["since", "until", "workspace"];
const REPORTS: [(ReportKind, &str); 3] =
    [(ReportKind::Changes, "Changes"), (ReportKind::Exceptions, "Exceptions"), (ReportKind::Roles, "Roles")];
const ROWS_AT_FIRST: usize = 200;
const ROWS_TO_PRINT: usize = 20_000;

#[derive(Template)]
#[template(path = "audit/reports.html")]
struct ReportPage<'a> {
    frame: Frame,
    forms: Forms,
    head: Head,
    filters: &'a Fields,
    kind: ReportKind,
    rows: Rows,
    made_at: DateTime<Utc>,
    csv: String,
    /// The address of the page that has all rows, unless this is it.
    whole: Option<String>,
}

/// Only one list has any.
#[derive(Default)]
struct Rows {
    changes: Vec<ReportedChange>,
    exceptions: Vec<ReportedException>,
    roles: Vec<RoleHeld>,
    is_cut: bool,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    let filters = &visit.fields;
    let kind = filters.optional("report").map_or(Ok(ReportKind::Changes), |name| name.parse());
    let kind = kind.map_err(|_| Failure::invalid("`report` in this address is not known. Check the link."))?;
    let (query, wants_all) = (query(filters), filters.optional("all").is_some());
    let most = if wants_all { ROWS_TO_PRINT } else { ROWS_AT_FIRST };
    let (rows, forms) = answered(&visit, rows(&visit, kind, query, most).await)?;
    let page = ReportPage {
        frame: Frame::load(&visit, Section::Audit).await?,
        forms,
        head: Head::of(&visit, "/reports"),
        filters,
        kind,
        rows,
        made_at: Utc::now(),
        csv: keeping(&visit, &format!("/reports/{kind}/csv"), &SCOPE, ("", "")),
        whole: (!wants_all).then(|| keeping(&visit, "/reports", &[&SCOPE[..], &["report"]].concat(), ("all", "yes"))),
    };
    reply::page(page.forms.status(), &page)
}

pub async fn csv(visit: Visit<Member>) -> Reply {
    let report = visit.param("report");
    let csv = visit.control.report_csv(visit.actor(), report, query(&visit.fields)).await?;
    Ok(download(&visit, &format!("{report}.csv"), "text/csv; charset=utf-8").streaming(csv.map_ok(Bytes::from)))
}

async fn rows(
    visit: &Visit<Member>,
    kind: ReportKind,
    query: ReportQuery,
    most: usize,
) -> interlock_control::Result<Rows> {
    let (control, actor, mut rows) = (&visit.control, visit.actor(), Rows::default());
    match kind {
        ReportKind::Changes => {
            let page = async |query| control.report_changes(actor, &query).await;
            (rows.changes, rows.is_cut) = newest(most, &query, |row: &ReportedChange| row.seq, page).await?;
        }
        ReportKind::Exceptions => {
            let page = async |query| control.report_exceptions(actor, &query).await;
            (rows.exceptions, rows.is_cut) = newest(most, &query, |row: &ReportedException| row.seq, page).await?;
        }
        ReportKind::Roles => rows.roles = control.report_roles(actor, &query).await?,
    }
    Ok(rows)
}

fn query(fields: &Fields) -> ReportQuery {
    let [since, until, workspace] = SCOPE.map(|name| fields.optional(name));
    ReportQuery { since, until, workspace, before: None, limit: None }
}

/// At most `most` rows, and whether there are more.
async fn newest<Row>(
    most: usize,
    query: &ReportQuery,
    seq: fn(&Row) -> i64,
    page: impl AsyncFn(ReportQuery) -> interlock_control::Result<Vec<Row>>,
) -> interlock_control::Result<(Vec<Row>, bool)> {
    let mut rows = Vec::new();
    while rows.len() <= most {
        let (before, limit) = (rows.last().map(seq), Some((most + 1 - rows.len()) as u64));
        let more = page(ReportQuery { before, limit, ..query.clone() }).await?;
        if more.is_empty() {
            return Ok((rows, false));
        }
        rows.extend(more);
    }
    rows.truncate(most);
    Ok((rows, true))
}

impl Rows {
    fn count(&self) -> usize {
        self.changes.len() + self.exceptions.len() + self.roles.len()
    }
}

impl ReportPage<'_> {
    fn range(&self) -> String {
        match (self.filters.optional("since"), self.filters.optional("until")) {
            (Some(since), Some(until)) => format!("{since} to {until}"),
            (Some(since), None) => format!("Since {since}"),
            (None, Some(until)) => format!("Until {until}"),
            (None, None) => "All time".to_owned(),
        }
    }
}
