//! Decides whether destroying an object loses data, and says why.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use interlock_config::Setting;
use serde::Deserialize;

use crate::plan::{ResourceChange, Values};
use crate::value::Value;
use crate::{Inputs, pattern_matches};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/catalogue.json")).expect("the catalogue is checked by a test")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    /// Dotted paths of the switches with which providers refuse a delete.
    deletion_protection: Vec<String>,
    types: HashMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Completes "Destroying it loses …".
    loses: String,
}

pub(crate) struct Statefulness<'a> {
    inputs: &'a Inputs<'a>,
    guarded: &'a BTreeSet<String>,
    /// The blocks in which deletion protection was seen.
    pub protected: BTreeSet<String>,
}

impl<'a> Statefulness<'a> {
    pub fn new(inputs: &'a Inputs<'a>, guarded: &'a BTreeSet<String>) -> Statefulness<'a> {
        Statefulness { inputs, guarded, protected: BTreeSet::new() }
    }

    /// Why the object is stateful, if it is.
    pub fn judge(&mut self, entry: &ResourceChange, values: &Values) -> Option<String> {
        let protection = deletion_protection(values);
        if protection.is_some() {
            self.protected.insert(entry.block().into_owned());
        }
        let listed = CATALOGUE.types.get(entry.resource_type.as_ref());
        (listed.map(|listed| format!("Destroying it loses {}.", listed.loses)))
            .or_else(|| self.pattern(entry).map(|pattern| format!("It matches the stateful pattern {pattern}.")))
            .or_else(|| protection.map(|path| format!("It has deletion protection ({path}).")))
            .or_else(|| self.guard(&entry.block()).map(str::to_owned))
    }

    fn pattern(&self, entry: &ResourceChange) -> Option<&String> {
        let (block, earlier_block) = (entry.block(), entry.earlier_block());
        let earlier = entry.moved_from().unwrap_or(&entry.address);
        let names: [&str; 5] = [&entry.address, &block, &entry.resource_type, earlier, &earlier_block];
        self.inputs.stateful_patterns.iter().find(|pattern| names.iter().any(|name| pattern_matches(pattern, name)))
    }

    fn guard(&self, block: &str) -> Option<&'static str> {
        let config = self.inputs.config;
        self.guarded.contains(block).then(|| match config.and_then(|config| config.resource(block)) {
            Some(resource) if *resource.prevent_destroy() == Setting::On => "It is guarded by prevent_destroy.",
            Some(resource) if *resource.prevent_destroy() != Setting::Off => "It may be guarded by prevent_destroy.",
            _ if config.is_some_and(|config| config.may_guard_unseen(block)) => "It may be guarded by prevent_destroy.",
            _ => "It was guarded earlier, by prevent_destroy or deletion protection.",
        })
    }
}

/// The switch that is on, in the state or in reality.
fn deletion_protection(values: &Values) -> Option<&'static str> {
    let is_on = |object: &Value, path: &str| {
        let switch = path.split('.').fold(object.unmarked(), |value, name| {
            let block = value.items().first().map_or(value, Value::unmarked);
            block.get(name).unmarked()
        });
        *switch == Value::Bool(true) || matches!(switch.text(), Some("ACTIVE" | "enabled" | "PREVENT" | "true"))
    };
    let mut paths = CATALOGUE.deletion_protection.iter().map(String::as_str);
    paths.find(|path| is_on(&values.state, path) || is_on(&values.live, path))
}

#[cfg(test)]
mod tests {
    use super::CATALOGUE;

    #[test]
    fn every_entry_completes_its_sentence() {
        assert!(CATALOGUE.types.len() >= 40);
        for (name, entry) in &CATALOGUE.types {
            assert!(entry.loses.starts_with(char::is_lowercase) && !entry.loses.ends_with('.'), "{name}");
        }
    }
}
