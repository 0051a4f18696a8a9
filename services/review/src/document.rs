//! Tells apart the files that get handed over as a plan or a state.

use interlock_config::raw_json::Members;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Bounds every recursion over values, and keeps a stored review within what `serde_json` reads back.
pub(crate) const MAX_DEPTH: usize = 100;

/// What a file turned out to be. It displays as the end of "the file is …", and never quotes the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Document {
    #[error("empty")]
    Empty,
    #[error("cut off before its end")]
    CutOff,
    #[error("not JSON (see line {line}, column {column})")]
    NotJson { line: usize, column: usize },
    #[error("not UTF-8 text")]
    NotText,
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("a saved plan, in the engine's binary format")]
    BinaryPlan,
    #[error("a plan, as `show -json` prints it")]
    Plan,
    #[error("the `show -json` output of a state")]
    ShownState,
    #[error("the event stream that `plan -json` and `apply -json` print")]
    Events,
    #[error("encrypted by OpenTofu")]
    Encrypted,
    #[error("a state file")]
    State,
    #[error("JSON of another kind")]
    OtherJson,
}

/// A JSON object of the kind that was asked for.
pub(crate) struct Opened<'a> {
    pub text: &'a str,
    pub members: Members<'a>,
}

/// Opens a document of the kind `expected`, or says what it is instead.
pub(crate) fn open(bytes: &[u8], expected: Document) -> Result<Opened<'_>, Document> {
    let text = text_of(bytes)?;
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let members = Members::deserialize(&mut deserializer).map_err(|error| why_unreadable(text, &error))?;
    let found = kind_of(&members);
    if found != expected {
        return Err(found);
    }
    deserializer.end().map_err(|error| why_unreadable(text, &error))?;
    if is_too_deep(text) {
        return Err(Document::TooDeep);
    }
    Ok(Opened { text, members })
}

impl<'a> Opened<'a> {
    /// A top-level field, or its default where it is absent or null. The error is the field's name alone, since
    /// the parser's own messages quote values.
    pub fn field<T: Deserialize<'a> + Default>(&self, name: &'static str) -> Result<T, &'static str> {
        let mut found = self.members.0.iter().filter(|(key, _)| key == name);
        match (found.next(), found.next()) {
            (None, _) => Ok(T::default()),
            (Some((_, raw)), None) => serde_json::from_str(raw.get()).map(Option::unwrap_or_default).map_err(|_| name),
            _ => Err(name),
        }
    }
}

fn text_of(bytes: &[u8]) -> Result<&str, Document> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(Document::BinaryPlan);
    }
    let text =
        str::from_utf8(bytes).map_err(|error| error.error_len().map_or(Document::CutOff, |_| Document::NotText))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.trim().is_empty() { Err(Document::Empty) } else { Ok(text) }
}

fn why_unreadable(text: &str, error: &serde_json::Error) -> Document {
    match error.classify() {
        serde_json::error::Category::Eof => Document::CutOff,
        _ if serde_json::from_str::<&RawValue>(text).is_ok() => Document::OtherJson,
        _ => Document::NotJson { line: error.line(), column: error.column() },
    }
}

fn kind_of(members: &Members) -> Document {
    let has = |name| members.get(name).is_some_and(|value| value.get() != "null");
    if has("encrypted_data") {
        Document::Encrypted
    } else if has("planned_values") {
        Document::Plan
    } else if has("format_version") && !has("resource_changes") {
        Document::ShownState
    } else if has("@level") {
        Document::Events
    } else if has("version") && has("serial") {
        Document::State
    } else {
        Document::OtherJson
    }
}

/// `json` is known to be valid.
fn is_too_deep(json: &str) -> bool {
    let mut depth = 0;
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string && depth == MAX_DEPTH => return true,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    false
}
