//! Reports as pure functions of audit events, so that the server and an auditor with an export get the same rows.

mod exceptions;
mod fates;
mod period;
mod roles;
mod table;
#[cfg(test)]
mod tests;
mod weakenings;

pub use exceptions::exception;
pub use fates::{Fate, Fates};
pub use period::{Period, PeriodError};
pub use roles::Roles;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use table::{Row, csv_head, csv_rows};
pub use weakenings::weakenings;

use crate::api::{AuditEvent, ReportedChange};

/// What an apply did, if that is what the event tells.
pub fn change(event: &AuditEvent) -> serde_json::Result<Option<ReportedChange>> {
    let Some(effect) = event.kind.strip_prefix("resource.") else { return Ok(None) };
    let mut event = event.clone();
    event.details.insert("effect".to_owned(), effect.into());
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
