//! Values as a review shows them: with every secret hidden.

use serde_json::Value as Json;

use crate::diff::Step;
use crate::value::Value;
use crate::{Masker, SENSITIVE};

/// What stands for a value that is not known yet.
pub const UNKNOWN: &str = "(known after apply)";

impl Masker {
    pub(crate) fn show(&self, value: &Value) -> Json {
        match value {
            Value::Sensitive(_) => SENSITIVE.into(),
            _ if self.hides(value) => SENSITIVE.into(),
            Value::Null => Json::Null,
            Value::Unknown => UNKNOWN.into(),
            Value::Bool(flag) => (*flag).into(),
            Value::Number(digits) => number(self.mask(digits)),
            Value::Text(text) => self.show_text(text).into(),
            Value::List(items) => items.iter().map(|item| self.show(item)).collect(),
            Value::Map(members) => members.iter().map(|(key, value)| (self.mask(key), self.show(value))).collect(),
        }
    }

    /// The first step is a name from the provider's schema. Later ones can be keys that a secret was copied into.
    pub(crate) fn show_path(&self, path: &[Step]) -> String {
        let mut shown = String::new();
        for (depth, step) in path.iter().enumerate() {
            match step {
                Step::Key(name) if depth == 0 => shown += name,
                Step::Key(key) => shown.extend([".", &self.mask(key)]),
                Step::Position(position) => shown.extend([".", &position.to_string()]),
            }
        }
        shown
    }

    /// Whether showing `value` would hide any of it.
    pub(crate) fn touches(&self, value: &Value) -> bool {
        let is_masked = |text: &str| self.mask(text) != text;
        self.hides(value)
            || value.text().is_some_and(is_masked)
            || value.members().any(|(key, _)| is_masked(key))
            || value.children().any(|child| self.touches(child))
    }

    /// A secret that is too short to look for in text, or escaped in an unusual way, is still found where a string
    /// holds it as a value of JSON.
    fn show_text(&self, text: &str) -> String {
        let masked = self.mask(text);
        let document = Value::parse_document(&masked).filter(|_| !self.is_empty());
        let shown = document.filter(|document| self.touches(document)).map(|document| self.show(&document).to_string());
        shown.unwrap_or(masked)
    }
}

/// A number that would not survive the trip through a reader of JSON is shown as a string.
fn number(digits: String) -> Json {
    const EXACT_DIGITS: usize = 15;
    match digits.parse::<serde_json::Number>() {
        Ok(number) if digits.len() <= EXACT_DIGITS && number.to_string() == digits => number.into(),
        _ => digits.into(),
    }
}
