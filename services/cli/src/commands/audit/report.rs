//! Reports for a range of dates, from the server or from a verified export.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use interlock_protocol::api::{AuditEvent, ReportKind, ReportQuery, ReportedChange, ReportedException, RoleHeld};
use interlock_protocol::audit_report::{self, Fates, Period, Roles, Row, csv_head, csv_rows};
use interlock_protocol::client::Method;
use serde_json::Value;

use super::{Scope, export};
use crate::UsageError;
use crate::output::{self, Output, Page, format};
use crate::session::Session;

#[derive(Args)]
pub struct ReportArgs {
    /// Which report to make
    #[arg(value_parser = PossibleValuesParser::new(["changes", "exceptions", "roles"]).try_map(|name| name.parse::<ReportKind>()))]
    report: ReportKind,
    #[command(flatten)]
    scope: Scope,
    /// Print every column as CSV, for a spreadsheet
    #[arg(long)]
    csv: bool,
    /// Verify this export and report from it, without a server
    #[arg(long, value_name = "FILE", requires = "key")]
    export: Option<PathBuf>,
    /// The word that `interlock audit key` printed
    #[arg(long, requires = "export")]
    key: Option<String>,
    /// An earlier checkpoint or export, whose history the export must continue; repeats
    #[arg(long, value_name = "FILE", requires = "export")]
    checkpoint: Vec<PathBuf>,
}

impl ReportArgs {
    pub async fn run(self, output: Output) -> Result<()> {
        anyhow::ensure!(!(self.csv && output.is_json()), UsageError("Give --csv or --json, not both.".to_owned()));
        if let Some((file, key)) = self.export.as_deref().zip(self.key.as_deref()) {
            return self.report_offline(file, key, output);
        }
        let (api, name) = (Session::open()?.org, self.report.to_string());
        let Scope { workspace, since, until } = self.scope.clone();
        let filter = ReportQuery { workspace, since, until, before: None, limit: None };
        if self.csv {
            let mut reply = api.call(Method::GET, &["audit", "reports", &name, "csv"])?.query(&filter).send().await?;
            while let Some(chunk) = reply.chunk().await.context("The report was cut off. Ask for it again")? {
                output.document(&chunk)?;
            }
            return Ok(());
        }
        let path = ["audit", "reports", &name];
        let rows = match self.report {
            ReportKind::Roles => api.query(Method::GET, &path, &filter).await?,
            _ => api.pages(&path, "seq", None, |before, limit| ReportQuery { before, limit, ..filter.clone() }).await?,
        };
        self.show(&rows, output)
    }

    fn report_offline(&self, file: &Path, key: &str, output: Output) -> Result<()> {
        let period = Period::parse(self.scope.since.as_deref(), self.scope.until.as_deref())?;
        let workspace = self.scope.workspace.as_deref();
        let (mut fates, mut roles, mut changes, mut exceptions) =
            (Fates::default(), Roles::default(), Vec::new(), Vec::new());
        let mut unseen_workspace = workspace;
        let see = |event: &AuditEvent| {
            unseen_workspace.take_if(|name| event.workspace.as_deref() == Some(*name));
            let is_asked_for =
                period.contains(event.at) && workspace.is_none_or(|name| event.workspace.as_deref() == Some(name));
            match self.report {
                ReportKind::Roles => roles.see(event),
                ReportKind::Changes if is_asked_for => changes.extend(audit_report::change(event).transpose()),
                ReportKind::Changes => {}
                ReportKind::Exceptions => {
                    fates.see(&event.kind, event.run.as_deref().unwrap_or_default());
                    exceptions
                        .extend((is_asked_for && audit_report::exception(event).is_some()).then(|| event.clone()));
                }
            }
        };
        let seal = export::verifier(key, &self.checkpoint)?.0.verify(export::open(file)?, see)?;
        if let Some(name) = unseen_workspace {
            anyhow::bail!(audit_report::unknown_workspace(name));
        }
        output::note(format!(
            "The export of {} is verified. It knows nothing after {}.",
            seal.org,
            format::time(seal.at)
        ));
        if self.checkpoint.is_empty() {
            output::note(export::WITHOUT_CHECKPOINT);
        }
        match self.report {
            ReportKind::Changes => self.print(&changes.into_iter().rev().collect::<Result<Vec<_>, _>>()?, output),
            ReportKind::Exceptions => {
                let events = exceptions.iter().rev().filter(|event| fates.took_effect(event));
                self.print(&events.filter_map(audit_report::exception).collect::<Vec<_>>(), output)
            }
            ReportKind::Roles => self.print(&roles.during(period, workspace), output),
        }
    }

    fn print<R: Row>(&self, rows: &[R], output: Output) -> Result<()> {
        if self.csv {
            return output.document(&[csv_head::<R>()?, csv_rows(rows)?].concat());
        }
        self.show(&serde_json::to_value(rows)?, output)
    }

    fn show(&self, rows: &Value, output: Output) -> Result<()> {
        match self.report {
            ReportKind::Changes => output.show(rows, changes),
            ReportKind::Exceptions => output.show(rows, exceptions),
            ReportKind::Roles => output.show(rows, roles),
        }
    }
}

fn changes(rows: Vec<ReportedChange>) -> Page {
    let rows = rows.into_iter().map(|row| {
        [
            format::time(row.at).into(),
            row.workspace.into(),
            row.effect.into(),
            row.address.into(),
            format::commit(&row.commit).into(),
            row.author.into(),
            row.signed_by.join(", ").into(),
            row.approved_by.into(),
        ]
    });
    let headings = ["AT", "WORKSPACE", "EFFECT", "ADDRESS", "COMMIT", "AUTHOR", "SIGNED BY", "APPROVED BY"];
    Page::list(headings, rows, "Nothing was changed in this range.")
}

fn exceptions(rows: Vec<ReportedException>) -> Page {
    let rows = rows.into_iter().map(|row| {
        let what: Vec<String> = [row.address, Some(row.what), row.reason].into_iter().flatten().collect();
        [
            format::time(row.at).into(),
            format::words(row.kind).into(),
            row.person.into(),
            row.second_person.into(),
            row.workspace.into(),
            format::shorten(&what.join(": "), 120).into(),
        ]
    });
    Page::list(
        ["AT", "KIND", "PERSON", "SECOND PERSON", "WORKSPACE", "WHAT"],
        rows,
        "There was no exception in this range.",
    )
}

fn roles(rows: Vec<RoleHeld>) -> Page {
    let rows = rows.into_iter().map(|row| {
        [
            row.holder.into(),
            row.role.into(),
            row.workspace.unwrap_or_else(|| "(all)".to_owned()).into(),
            format::time(row.from).into(),
            row.until.map_or_else(|| "still held".to_owned(), format::time).into(),
            row.requested_by.into(),
            row.granted_by.into(),
        ]
    });
    Page::list(
        ["HOLDER", "ROLE", "WORKSPACE", "FROM", "TO", "REQUESTED BY", "GRANTED BY"],
        rows,
        "Nobody held a role in this range.",
    )
}
