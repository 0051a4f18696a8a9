//! Keeps text from being read as Markdown, HTML, a link or a mention.
//!
//! A backslash is not enough, since forges look for `@name`, `#12` and URLs in the text once it is rendered. They
//! leave code alone, so all but plain words is set as code.

use crate::outline::{shorten, spelled_out};

/// It also keeps a span's delimiter below the 80 backticks that GitHub recognises.
const MAX_CODE_CHARS: usize = 500;

pub fn code(text: &str) -> String {
    let text = shorten(&spelled_out(text), MAX_CODE_CHARS);
    let runs: Vec<usize> = text.split(|c| c != '`').map(str::len).collect();
    let delimiter = "`".repeat((1..).find(|length| !runs.contains(length)).unwrap_or(1));
    let is_padded = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let padding = if is_padded { " " } else { "" };
    format!("{delimiter}{padding}{text}{padding}{delimiter}")
}

/// A block of code, or nothing if it has no rows.
pub fn fenced(language: &str, rows: Vec<String>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let opening_ticks = |row: &String| row.trim_start().bytes().take_while(|byte| *byte == b'`').count();
    let fence = "`".repeat(rows.iter().map(opening_ticks).fold(2, usize::max) + 1);
    let rows: String = rows.iter().map(|row| spelled_out(row) + "\n").collect();
    format!("{fence}{language}\n{rows}{fence}\n\n")
}

/// Sentences on one line.
pub fn prose(text: &str) -> String {
    let words = words(text).enumerate().map(|(position, word)| {
        let opened = word.trim_start_matches('(');
        let core = opened.trim_end_matches(['.', ',', ';', ':', '?', ')']);
        let (before, after) = (&word[..word.len() - opened.len()], &opened[core.len()..]);
        let starts_a_list = position == 0 && !after.is_empty() && core.starts_with(|c: char| c.is_ascii_digit());
        if is_plain(core) && !starts_a_list {
            return word.to_owned();
        }
        let quoted = core.strip_prefix('`').and_then(|core| core.strip_suffix('`'));
        format!("{before}{}{after}", code(quoted.filter(|inner| !inner.is_empty()).unwrap_or(core)))
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Splits at white space, but not between quotes or backticks, so that an address or a command stays whole.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let (mut open, mut escaped) = (None, false);
    let is_gap = move |c: char| {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = open == Some('"'),
            '"' | '`' if open.is_none() => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
        open.is_none() && c.is_whitespace()
    };
    text.split(is_gap).filter(|word| !word.is_empty())
}

/// `GH-12` is a link, so a hyphen may join letters only. So is `www.`, even with nothing after it.
fn is_plain(word: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.chars().all(char::is_alphabetic);
    !word.eq_ignore_ascii_case("www")
        && (word.chars().all(char::is_alphanumeric) || word.split(['-', '\'']).all(is_part))
}
