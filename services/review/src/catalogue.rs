//! What is known of resource types: what a destroy loses, and which attributes stand in its way.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::value::Value;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/stateful.json")).expect("the catalogue is checked by a test")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    #[serde(rename = "format_version")]
    _format_version: u32,
    every_type: Entry,
    types: HashMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    loses: Option<String>,
    protected: Conditions,
    forced: Conditions,
    snapshot: Option<SnapshotRule>,
    unique: Vec<String>,
}

/// By the dotted path of the attribute that they test.
type Conditions = BTreeMap<String, Test>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SnapshotRule {
    /// All of these hold where a destroy leaves a copy.
    pub when: Conditions,
    /// Completes "Destroying it leaves …".
    pub is: String,
    pub named_by: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Test {
    OneOf(Vec<Json>),
    Not { not: Json },
    Is(Json),
}

/// What the catalogue says of one type, with what it says of every type.
#[derive(Clone, Copy)]
pub(crate) struct Known(Option<&'static Entry>);

impl Known {
    pub fn of(resource_type: &str) -> Known {
        Known(CATALOGUE.types.get(resource_type))
    }

    /// Completes "Destroying it loses …".
    pub fn loses(self) -> Option<&'static str> {
        self.0?.loses.as_deref()
    }

    /// The switches with which a delete is refused.
    pub fn protections(self) -> impl Iterator<Item = (&'static String, &'static Test)> {
        self.entries().flat_map(|entry| &entry.protected)
    }

    /// The switches with which a destroy takes along contents that would otherwise stop it.
    pub fn forces(self) -> impl Iterator<Item = (&'static String, &'static Test)> {
        self.entries().flat_map(|entry| &entry.forced)
    }

    /// The general rule counts only for an object that has its attributes.
    pub fn snapshot(self, object: &Value) -> Option<&'static SnapshotRule> {
        let general = CATALOGUE.every_type.snapshot.as_ref();
        let general = general.filter(|rule| rule.when.keys().all(|path| object.at(path).is_some()));
        self.0.and_then(|entry| entry.snapshot.as_ref()).or(general)
    }

    pub fn unique_names(self) -> &'static [String] {
        self.0.map_or(&[], |entry| &entry.unique)
    }

    fn entries(self) -> impl Iterator<Item = &'static Entry> {
        self.0.into_iter().chain([&CATALOGUE.every_type])
    }
}

impl Test {
    /// None where that is known only after the apply.
    pub fn holds(&self, object: &Value, path: &str) -> Option<bool> {
        let is_block_unknown =
            || path.match_indices('.').any(|(dot, _)| object.at(&path[..dot]) == Some(&Value::Unknown));
        let value = match object.at(path) {
            Some(Value::Unknown) => return None,
            None if is_block_unknown() => return None,
            value => value.unwrap_or(&Value::Null),
        };
        Some(match self {
            Test::OneOf(options) => options.iter().any(|option| is(value, option)),
            Test::Not { not } => !is(value, not),
            Test::Is(expected) => is(value, expected),
        })
    }
}

fn is(value: &Value, expected: &Json) -> bool {
    match (value, expected) {
        (_, Json::String(any)) if any == "*" => !value.is_zero(),
        (Value::Bool(flag), Json::Bool(expected)) => flag == expected,
        (Value::Text(text), Json::String(expected)) => text == expected,
        (Value::Number(digits), Json::Number(expected)) => *digits == expected.to_string(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_completes_its_sentences_and_tests_only_scalars() {
        assert!(CATALOGUE.types.len() >= 150);
        let is_phrase = |words: &str| words.starts_with(char::is_lowercase) && !words.ends_with('.');
        for (name, entry) in &CATALOGUE.types {
            assert!(entry.loses.as_deref().is_some_and(is_phrase), "{name}");
            assert!(entry.snapshot.iter().all(|rule| is_phrase(&rule.is)), "{name}");
            let snapshot_tests = entry.snapshot.iter().flat_map(|rule| rule.when.values());
            for test in entry.protected.values().chain(entry.forced.values()).chain(snapshot_tests) {
                assert!(!matches!(test, Test::Is(Json::Object(_) | Json::Null)), "{name}");
            }
        }
    }
}
