//! Reports as CSV files that are safe to open in a spreadsheet.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use crate::api::{ReportedChange, ReportedException, RoleHeld};

/// Tells Excel that the file is UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub trait Row: Serialize {
    /// Names of its fields in JSON.
    const COLUMNS: &[&str];
}

#[rustfmt::skip]
impl Row for ReportedChange {
    const COLUMNS: &[&str] = &[
        "seq", "at", "workspace", "run", "effect", "action", "address", "type", "real_id", "commit", "subject", "author",
        "authors", "asked_by", "signed_by", "reason", "exempted_by", "approved_by", "deposed", "pull_requests",
        "reviewers",
    ];
}

impl Row for ReportedException {
    const COLUMNS: &[&str] =
        &["seq", "at", "kind", "what", "person", "second_person", "workspace", "run", "address", "reason"];
}

impl Row for RoleHeld {
    const COLUMNS: &[&str] =
        &["holder", "role", "workspace", "from", "until", "granted_by", "ended_by", "requested_by", "end_requested_by"];
}

pub fn csv_head<R: Row>() -> std::io::Result<Vec<u8>> {
    let mut writer = writer(BYTE_ORDER_MARK.into());
    writer.write_record(R::COLUMNS)?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub fn csv_rows<R: Row>(rows: &[R]) -> std::io::Result<Vec<u8>> {
    let mut writer = writer(Vec::new());
    for row in rows {
        let fields = serde_json::to_value(row)?;
        writer.write_record(R::COLUMNS.iter().map(|column| as_text(&plain(&fields[column]))))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn writer(start: Vec<u8>) -> csv::Writer<Vec<u8>> {
    let mut builder = csv::WriterBuilder::new();
    builder.quote_style(csv::QuoteStyle::Always).terminator(csv::Terminator::CRLF).from_writer(start)
}

fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(values) => values.iter().map(plain).collect::<Vec<_>>().join(", ").into(),
        other => other.to_string().into(),
    }
}

/// Puts an apostrophe before whatever a spreadsheet could take for a formula. One that is set to split at semicolons
/// or tabs also begins a cell behind each of those, and behind a line break.
fn as_text(cell: &str) -> String {
    let mut text = String::with_capacity(cell.len());
    if cell.starts_with(['\t', '\r']) {
        text.push('\'');
    }
    for part in cell.split_inclusive([';', '\t', '\r', '\n']) {
        if part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            text.push('\'');
        }
        text.push_str(part);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn a_cell_never_begins_a_formula() {
        for cell in ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", " =1", "＝1"] {
            assert_eq!(as_text(cell), format!("'{cell}"));
        }
        assert_eq!(as_text("a;=1\n+2"), "a;'=1\n'+2");
        for cell in ["", "a=b", "ann@example.com", "2030-01-01", "one; two"] {
            assert_eq!(as_text(cell), cell);
        }
    }
}
