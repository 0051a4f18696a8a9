//! Edits as a diff that git applies.

use similar::{ChangeTag, TextDiff};

use super::credentials;

const CONTEXT_LINES: usize = 3;

/// It has no context where that could show a secret.
pub(super) fn diff(path: &str, before: &str, after: &str, is_secret: &dyn Fn(&str) -> bool) -> String {
    if before == after {
        return String::new();
    }
    let wide = hunks(before, after, CONTEXT_LINES);
    let shown = if is_secret(&wide) || credentials::are_mentioned(&wide) { hunks(before, after, 0) } else { wide };
    let (old, new) = (file_name("a", path), file_name("b", path));
    format!("diff --git {old} {new}\n--- {old}\n+++ {new}\n{shown}")
}

pub(super) fn hunks(before: &str, after: &str, context: usize) -> String {
    let lines = TextDiff::from_lines(before, after);
    lines.unified_diff().context_radius(context).to_string()
}

pub(super) fn changed_lines(before: &str, after: &str) -> String {
    let lines = TextDiff::from_lines(before, after);
    lines.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).map(|line| line.value()).collect()
}

/// Git reads an unusual name in quotes, with octal escapes.
fn file_name(side: &str, path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    if path.bytes().all(is_plain) {
        return format!("{side}/{path}");
    }
    let spelled = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{side}/{}\"", path.bytes().map(spelled).collect::<String>())
}
