//! Line-by-line differences between two values that are too long to compare by eye.

use serde_json::Value as Json;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::{DiffLine, Mark};

/// Unchanged lines that are kept around each change.
const CONTEXT: usize = 3;
/// Past this many lines between the first change and the last, all of them count as changed.
const MAX_COMPARED: usize = 2_000;
/// A list of more items than this is shown as a diff.
const SHORT_LIST: usize = 4;

/// Both values are already masked. `as_document` reads a string that holds JSON, and masks what it finds.
pub(crate) fn diff(old: &Json, new: &Json, as_document: impl Fn(&str) -> Option<Json>) -> Option<Box<[DiffLine]>> {
    let (old, new) = match (old, new) {
        (Json::String(old), Json::String(new)) => match (as_document(old), as_document(new)) {
            (Some(old), Some(new)) if old != new => (format!("{old:#}"), format!("{new:#}")),
            _ if old.trim_end().contains('\n') || new.trim_end().contains('\n') => (old.clone(), new.clone()),
            _ => return None,
        },
        (Json::Array(left), Json::Array(right)) if left.len().max(right.len()) > SHORT_LIST => {
            (one_per_line(left), one_per_line(right))
        }
        _ => return None,
    };
    (old != new).then(|| changed_lines(&lines(&old), &lines(&new)).into())
}

/// Like [`diff`], and a list of blocks is long however few it has.
pub(crate) fn diff_items(
    old: &Json,
    new: &Json,
    as_document: impl Fn(&str) -> Option<Json>,
) -> Option<Box<[DiffLine]>> {
    // A refresh puts zeros where a plan has null.
    let set_members = |block: &Json| -> Json {
        let is_zero = |value: &Json| matches!(&*value.to_string(), "null" | "false" | "0" | "\"\"" | "[]" | "{}");
        let members = block.as_object().into_iter().flatten().filter(|(_, value)| !is_zero(value));
        members.map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    match (old, new) {
        (Json::Array(old), Json::Array(new)) if old.iter().chain(new).all(Json::is_object) => {
            let [old, new] = [old, new].map(|blocks| one_per_line(&Vec::from_iter(blocks.iter().map(set_members))));
            (old != new).then(|| changed_lines(&lines(&old), &lines(&new)).into())
        }
        _ => diff(old, new, as_document),
    }
}

fn one_per_line(items: &[Json]) -> String {
    items.iter().map(Json::to_string).collect::<Vec<_>>().join("\n")
}

/// A carriage return stays in its line, so that a change of line endings shows.
fn lines(text: &str) -> Vec<&str> {
    if text.is_empty() { Vec::new() } else { text.split('\n').collect() }
}

fn changed_lines(old: &[&str], new: &[&str]) -> Vec<DiffLine> {
    let operations = operations(old, new);
    let mut shown = Vec::new();
    let mut show =
        |mark, lines: &[&str]| shown.extend(lines.iter().map(|line| DiffLine { mark, text: (*line).to_owned() }));
    for (index, operation) in operations.iter().enumerate() {
        let (tag, before, after) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            show(Mark::Removed, &old[before]);
            show(Mark::Added, &new[after]);
            continue;
        }
        let same = &old[before];
        let head = if index == 0 { 0 } else { CONTEXT };
        let tail = if index + 1 == operations.len() { 0 } else { CONTEXT };
        match same.len().checked_sub(head + tail) {
            Some(skipped @ 2..) => {
                show(Mark::Same, &same[..head]);
                show(Mark::Skipped, &[&format!("{skipped} unchanged lines")]);
                show(Mark::Same, &same[head + skipped..]);
            }
            _ => show(Mark::Same, same),
        }
    }
    // What follows a text's last line break is no line.
    shown.pop_if(|last| last.mark == Mark::Same && last.text.is_empty());
    shown
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    if old_len + new_len <= MAX_COMPARED {
        return similar::capture_diff_slices(Algorithm::Myers, old, new);
    }
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: head },
        DiffOp::Replace { old_index: head, old_len, new_index: head, new_len },
        DiffOp::Equal { old_index: head + old_len, new_index: head + new_len, len: tail },
    ]
}
