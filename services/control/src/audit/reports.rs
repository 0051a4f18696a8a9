//! Reports for a range of dates.

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, future};
use interlock_protocol::api::{ReportKind, ReportQuery, ReportedChange, ReportedException, RoleHeld};
use interlock_protocol::audit_report::{self, Roles, Row, csv_head, csv_rows};
use interlock_rules::access::Permission;
use interlock_store::{Lane, Sieve};

use super::search::{Log, given, period};
use crate::{Actor, Control, Error, MAX_PAGE, Result, page_size};

type Csv = LocalBoxStream<'static, Result<Vec<u8>>>;

impl Control {
    pub async fn report_changes(&self, actor: &Actor, query: &ReportQuery) -> Result<Vec<ReportedChange>> {
        let events = self.reported(actor, query).await?.of_kinds(&["resource"]).newest(page_size(query.limit)).await?;
        Ok(events.iter().filter_map(|event| audit_report::change(event).transpose()).collect::<Result<_, _>>()?)
    }

    pub async fn report_exceptions(&self, actor: &Actor, query: &ReportQuery) -> Result<Vec<ReportedException>> {
        let (mut log, limit) = (self.reported(actor, query).await?, page_size(query.limit));
        let sieve = Sieve { lane: Lane::Exceptions, pieces: Vec::new(), is_wanted: &|_| true };
        let mut rows = Vec::new();
        loop {
            let events = log.find(Some(&sieve), |_| true, limit).await?;
            let fates = log.fates(events.iter().filter(|event| event.kind == "run.exempted")).await?;
            rows.extend(events.iter().filter(|event| fates.took_effect(event)).filter_map(audit_report::exception));
            if (events.len() as u64) < limit || rows.len() as u64 >= limit {
                rows.truncate(limit as usize);
                return Ok(rows);
            }
            log.narrowing.before = events.last().map(|event| event.seq);
        }
    }

    /// All rows at once.
    pub async fn report_roles(&self, actor: &Actor, query: &ReportQuery) -> Result<Vec<RoleHeld>> {
        actor.require(Permission::Read)?;
        self.log_asked_for(actor, given(&query.workspace)).await?;
        let (period, mut roles) = (period(&query.since, &query.until)?, Roles::default());
        let events = self.log(actor, None).of_kinds(&Roles::TOLD_BY).newest(u64::MAX).await?;
        events.iter().rev().for_each(|event| roles.see(event));
        Ok(roles.during(period, given(&query.workspace)))
    }

    /// A whole report. It is refused, if at all, before its first byte.
    pub async fn report_csv(&self, actor: &Actor, report: &str, query: ReportQuery) -> Result<Csv> {
        let unknown =
            |_| Error::NotFound(format!("There is no report {report:?}. Ask for changes, exceptions or roles."));
        let (control, actor) = (self.clone(), actor.clone());
        match report.parse().map_err(unknown)? {
            ReportKind::Changes => {
                csv(
                    query,
                    |row: &ReportedChange| Some(row.seq),
                    async move |query| control.report_changes(&actor, &query).await,
                )
                .await
            }
            ReportKind::Exceptions => {
                csv(
                    query,
                    |row: &ReportedException| Some(row.seq),
                    async move |query| control.report_exceptions(&actor, &query).await,
                )
                .await
            }
            ReportKind::Roles => {
                csv(query, |_| None, async move |query| control.report_roles(&actor, &query).await).await
            }
        }
    }

    async fn reported<'a>(&'a self, actor: &'a Actor, query: &ReportQuery) -> Result<Log<'a>> {
        let log = self.log_asked_for(actor, given(&query.workspace)).await?;
        log.during(period(&query.since, &query.until)?, query.before).await
    }
}

/// `cursor` gives the `before` of the page that follows a row.
async fn csv<R: Row + 'static>(
    query: ReportQuery,
    cursor: fn(&R) -> Option<i64>,
    page: impl AsyncFn(ReportQuery) -> Result<Vec<R>> + 'static,
) -> Result<Csv> {
    let query = ReportQuery { before: None, limit: Some(MAX_PAGE), ..query };
    let first = page(query.clone()).await?;
    let rows = stream::try_unfold((first, query, page), move |(rows, query, page)| async move {
        let Some(last) = rows.last() else { return Ok(None) };
        let next = match cursor(last) {
            before @ Some(_) => page(ReportQuery { before, ..query.clone() }).await?,
            None => Vec::new(),
        };
        Ok(Some((csv_rows(&rows).map_err(Error::internal)?, (next, query, page))))
    });
    Ok(stream::once(future::ready(csv_head::<R>().map_err(Error::internal))).chain(rows).boxed_local())
}
