//! Edits as a diff that git applies.

use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 3;
/// A credential that no plan or state has marked yet shows only by its name.
const CREDENTIAL_WORDS: [&str; 6] = ["password", "secret", "token", "credential", "access_key", "private_key"];

/// It has no context where that could show a secret.
pub(super) fn diff(path: &str, before: &str, after: &str, is_secret: &dyn Fn(&str) -> bool) -> String {
    if before == after {
        return String::new();
    }
    let lines = TextDiff::from_lines(before, after);
    let hunks = |context| lines.unified_diff().context_radius(context).to_string();
    let wide = hunks(CONTEXT_LINES);
    let lower = wide.to_lowercase();
    let is_telling = is_secret(&wide) || CREDENTIAL_WORDS.iter().any(|word| lower.contains(word));
    let (old, new) = (file_name("a", path), file_name("b", path));
    format!("diff --git {old} {new}\n--- {old}\n+++ {new}\n{}", if is_telling { hunks(0) } else { wide })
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
