//! How the engines write a version 4 state.

use interlock_config::address;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::StateError;
use crate::document::{self, Document, Opened};
use crate::value::Value;

#[derive(Deserialize)]
pub(crate) struct Resource<'a> {
    #[serde(default)]
    module: String,
    pub mode: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    name: String,
    pub provider: Option<String>,
    #[serde(borrow)]
    pub instances: Option<Vec<Instance<'a>>>,
}

#[derive(Deserialize)]
pub(crate) struct Instance<'a> {
    index_key: Option<Key>,
    pub deposed: Option<String>,
    pub status: Option<String>,
    /// The flat form is left over from upgrades of old states.
    #[serde(borrow, alias = "attributes_flat")]
    pub attributes: Option<&'a RawValue>,
    pub sensitive_attributes: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Count(u64),
    Each(String),
}

pub(crate) fn open(utf8: &[u8]) -> Result<Opened<'_>, StateError> {
    let opened = document::open(utf8, Document::State).map_err(StateError::NotAState)?;
    match opened.field("version").map_err(StateError::Malformed)? {
        4 => Ok(opened),
        _ if opened.members.get("backend").is_some() => Err(StateError::BackendRecord),
        version => Err(StateError::UnknownVersion(version)),
    }
}

impl Resource<'_> {
    pub fn address_of(&self, instance: &Instance) -> String {
        let Resource { module, resource_type, name, .. } = self;
        let dot = if module.is_empty() { "" } else { "." };
        let key = match &instance.index_key {
            None => String::new(),
            Some(Key::Count(position)) => format!("[{position}]"),
            Some(Key::Each(key)) => format!("[\"{}\"]", address::escape(key)),
        };
        format!("{module}{dot}{resource_type}.{name}{key}")
    }
}

impl Instance<'_> {
    pub fn is_sensitive(&self, attribute: &str) -> bool {
        let covers = |path: &Value| path.items().first().is_none_or(|step| step_key(step).text() == Some(attribute));
        Value::parse_or_null(self.sensitive_attributes).items().iter().any(covers)
    }
}

/// The name, key or position that one step of a sensitive path selects.
pub(crate) fn step_key<'v, 'a>(step: &'v Value<'a>) -> &'v Value<'a> {
    let key = step.get("value");
    dynamic_value(key).unwrap_or(key)
}

/// A value whose type no schema fixes is stored as `{"value": …, "type": …}`.
pub(crate) fn dynamic_value<'v, 'a>(value: &'v Value<'a>) -> Option<&'v Value<'a>> {
    let kind = value.get("type");
    let kind = kind.items().first().unwrap_or(kind).text()?;
    let is_type = matches!(kind, "string" | "number" | "bool" | "list" | "set" | "map" | "tuple" | "object");
    (is_type && value.members().map(|(key, _)| key).eq(["type", "value"])).then(|| value.get("value"))
}
