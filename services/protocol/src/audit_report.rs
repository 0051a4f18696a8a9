//! Reports as pure functions of audit events, so that the server and an auditor with an export get the same rows.

mod exceptions;
mod fates;
mod period;
mod roles;
mod table;
#[cfg(test)]
mod tests;
mod weakenings;

use std::collections::BTreeSet;

pub use exceptions::exception;
pub use fates::{Fate, Fates};
pub use period::{Period, PeriodError};
pub use roles::Roles;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use table::{Row, csv_head, csv_rows};
pub use weakenings::weakenings;

use crate::api::merges::MergedPullRequest;
use crate::api::{AuditEvent, ReportedChange};

/// What an apply did, if that is what the event tells.
pub fn change(event: &AuditEvent) -> serde_json::Result<Option<ReportedChange>> {
    let Some(effect) = event.kind.strip_prefix("resource.") else { return Ok(None) };
    let mut event = event.clone();
    event.details.insert("effect".to_owned(), effect.into());
    let pulls = event.details.remove("pull_requests").map(serde_json::from_value::<Vec<MergedPullRequest>>);
    let pulls = pulls.transpose()?.unwrap_or_default();
    let reviewers: BTreeSet<String> = pulls.iter().flat_map(|pull| &pull.reviewers).map(ToString::to_string).collect();
    let address = |pull: MergedPullRequest| if pull.url.is_empty() { format!("#{}", pull.number) } else { pull.url };
    event.details.insert("pull_requests".to_owned(), pulls.into_iter().map(address).collect());
    event.details.insert("reviewers".to_owned(), reviewers.into_iter().collect());
    flattened(event).map(Some)
}

/// An event with its details lifted to the top, so that a row is exactly what the chain holds.
pub fn flattened<T: DeserializeOwned>(mut event: AuditEvent) -> serde_json::Result<T> {
    let mut fields = std::mem::take(&mut event.details);
    if let Value::Object(top) = serde_json::to_value(event)? {
        fields.extend(top);
    }
    serde_json::from_value(fields.into())
}

pub fn unknown_workspace(name: &str) -> String {
    format!("No workspace was ever called {name:?}. Check the spelling, or leave the workspace out.")
}

fn detail(event: &AuditEvent, name: &str) -> Option<String> {
    event.text(name).map(str::to_owned)
}
