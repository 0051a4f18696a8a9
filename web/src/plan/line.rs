//! One line of a plan, put into words.

use interlock_protocol::api::RunKind;
use interlock_review::{Action, Attribute, Cause, Line};
use serde_json::Value;

use crate::ui::Prose;

/// A list or map up to this long stays on one line.
const SHORT_VALUE_BYTES: usize = 40;

/// One attribute, as a row of the line's table.
pub struct Row<'a> {
    pub attribute: &'a Attribute,
    pub state: Cell,
    pub live: Cell,
    pub planned: Cell,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Cell {
    Value(String),
    /// Our words in place of a value.
    Note(&'static str),
}

/// Whether there is an earlier object, with values in the state and the live system.
pub fn has_past(line: &Line) -> bool {
    line.action != Action::Create || line.attributes.iter().any(|attribute| !attribute.state.is_null())
}

/// What forces the replacement comes first, then what was changed outside.
pub fn rows(line: &Line) -> Vec<Row<'_>> {
    let mut rows: Vec<Row> = line.attributes.iter().map(|attribute| row(line.action, attribute)).collect();
    rows.sort_by_key(|row| {
        (!row.attribute.forces_replacement, !matches!(row.attribute.cause, Cause::Drift | Cause::Both))
    });
    rows
}

fn row(action: Action, attribute: &Attribute) -> Row<'_> {
    let shown =
        |value: &Value| if attribute.sensitive && !value.is_null() { Cell::Note("sensitive") } else { cell(value) };
    let planned = match action {
        Action::Delete => Cell::Note("destroyed"),
        Action::Forget => Cell::Note("no longer managed"),
        _ if attribute.unknown => Cell::Note("known after apply"),
        _ => shown(&attribute.planned),
    };
    Row { attribute, state: shown(&attribute.state), live: shown(&attribute.live), planned }
}

/// Why a line is more than routine, as a clause that can follow "because".
pub fn why(line: &Line, kind: RunKind, is_plural: bool) -> Option<Prose> {
    let it_is = |rest| Prose::new(if is_plural { "they are " } else { "it is " }).text(rest);
    let has = |cause| line.causes.contains(&cause);
    let is_outside_change = has(Cause::Drift) || has(Cause::Both);
    Some(match line.action {
        Action::Unknown => Prose::new("Interlock does not know what this action does"),
        Action::Forget => Prose::new("it is removed from the state, though it goes on existing"),
        Action::Delete if line.deposed.is_some() => it_is("left over from an earlier replacement"),
        Action::Delete if kind == RunKind::Destroy => Prose::new("this is a destroy run"),
        Action::Delete => it_is("no longer in the configuration"),
        Action::Replace if has(Cause::Requested) => Prose::new("someone asked for a replacement"),
        Action::Replace if has(Cause::Tainted) => it_is("tainted, which forces a replacement"),
        Action::Replace if has(Cause::Cascade) && !has(Cause::Config) && !line.origins.is_empty() => {
            let origins: Vec<&str> = line.origins.iter().map(|origin| &*origin.address).collect();
            Prose::new("the change to ").names(&origins).text(" forces a replacement")
        }
        Action::Replace if line.forced_by.is_empty() => {
            Prose::new("the engine plans a replacement, naming no attribute")
        }
        Action::Replace => {
            let change = if is_outside_change && !has(Cause::Config) { "an outside change" } else { "a change" };
            Prose::new(format!("{change} to ")).names(&forcing(line)).text(" forces a replacement")
        }
        Action::Create if is_outside_change => Prose::new("it was deleted outside, and is made anew"),
        _ if is_outside_change => Prose::new("it was changed outside, and this overwrites that change"),
        _ => return None,
    })
}

/// The exact paths that force a replacement where they are few, and otherwise their top-level attributes.
fn forcing(line: &Line) -> Vec<&str> {
    let forcing = line.attributes.iter().filter(|attribute| attribute.forces_replacement);
    let exact: Vec<&str> = forcing.map(|attribute| &*attribute.path).collect();
    if (line.forced_by.len()..=2).contains(&exact.len()) {
        exact
    } else {
        line.forced_by.iter().map(|name| &**name).collect()
    }
}

/// Strings are quoted, so that `"null"` differs from null, except that text of several lines is shown as it is.
pub fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::Note("null"),
        Value::String(text) if text.trim_end().contains('\n') => Cell::Value(text.clone()),
        other if other.to_string().len() <= SHORT_VALUE_BYTES => Cell::Value(other.to_string()),
        other => Cell::Value(format!("{other:#}")),
    }
}
