//! A credential that no plan or state has marked, such as a function's environment variable, shows only by its name.

/// In lower case, and without separators.
const WORDS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "secretstring",
    "token",
    "credential",
    "accesskey",
    "privatekey",
    "apikey",
];

pub(super) fn are_mentioned(text: &str) -> bool {
    let text = flat(text);
    WORDS.iter().any(|word| text.contains(word))
}

/// Whether `lines` give a text to a credential. Its name may stand in the lines `around`, as in `{ name, value }`.
pub(super) fn are_assigned(lines: &str, around: &str) -> bool {
    let is_named_nearby = assignments(around).any(|(name, text)| matches!(name, "name" | "key") && is_name(text));
    assignments(lines).any(|(name, _)| is_name(name) || (name == "value" && is_named_nearby))
}

fn is_name(name: &str) -> bool {
    let name = flat(name);
    WORDS.iter().any(|word| name.ends_with(word))
}

/// Each name that is given a text, with that text's beginning: in HCL, and in the JSON that a string holds.
fn assignments(lines: &str) -> impl Iterator<Item = (&str, &str)> {
    lines.match_indices(['=', ':']).filter_map(move |(at, _)| {
        let before = lines[..at].trim_end_matches([' ', '\t', '"', '\\']);
        let name = before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '-').next()?;
        let after = lines[at + 1..].trim_start_matches([' ', '\t', '\\']);
        let text = after.strip_prefix('"').or(after.strip_prefix("<<"))?;
        Some((name, text.split(['"', '\\', '\n']).next()?))
    })
}

fn flat(text: &str) -> String {
    text.to_lowercase().replace(['_', '-'], "")
}
