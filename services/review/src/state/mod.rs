//! State files: what they hold, and the two ways in which Interlock writes one itself.

pub(crate) mod stored;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use interlock_config::raw_json::offset_in;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Document;
use crate::document::Opened;
use crate::value::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StateFile {
    pub serial: u64,
    /// Empty in the `errored.tfstate` of a first apply.
    pub lineage: String,
    /// The instances of managed resources, deposed ones too.
    pub objects: Vec<StateObject>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StateObject {
    /// As the engine writes it in plans.
    pub address: String,
    pub deposed: Option<String>,
    pub resource_type: String,
    /// The `id` attribute, unless it is marked sensitive. It can still hold a copy of a secret: mask it to show it.
    pub real_id: Option<String>,
    /// The `arn` attribute, by which AWS names the object in its own logs. The same caution holds.
    pub arn: Option<String>,
    pub tainted: bool,
    /// SHA-256 over the attributes' values, whatever their formatting and order.
    pub fingerprint: [u8; 32],
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("this is not a state that Interlock can read: the file is {0}. {next}", next = next_step(*.0))]
    NotAState(Document),
    #[error(
        "the state has the unknown version {0}; Interlock reads version 4. \
         For an older state, apply once with Terraform 0.13 or later; for a newer one, upgrade Interlock"
    )]
    UnknownVersion(u64),
    #[error("this is the engine's record of its backend, from `.terraform`, and not a state. {PULL}")]
    BackendRecord,
    #[error("the state's `{0}` is not as an engine writes it. {PULL}")]
    Malformed(&'static str),
}

const PULL: &str = "Get the state with `tofu state pull` or `terraform state pull`, and use that output unchanged";

fn next_step(found: Document) -> &'static str {
    match found {
        Document::Encrypted => {
            "Have OpenTofu write it unencrypted (`method \"unencrypted\"`, with the present method as `fallback`), \
             and use that file. Interlock encrypts state itself"
        }
        _ => PULL,
    }
}

impl StateFile {
    /// Reads a version 4 state, in any encoding that [`decode`] takes.
    pub fn parse(bytes: &[u8]) -> Result<StateFile, StateError> {
        StateFile::read(&stored::open(&decode(bytes)?)?).map_err(StateError::Malformed)
    }

    fn read(opened: &Opened) -> Result<StateFile, &'static str> {
        let resources: Vec<stored::Resource> = opened.field("resources")?;
        if resources.iter().any(|resource| !["managed", "data", "ephemeral"].contains(&resource.mode.as_str())) {
            return Err("mode");
        }
        let managed = resources.iter().filter(|resource| resource.mode == "managed");
        let objects = managed
            .flat_map(|resource| resource.instances.iter().flatten().map(move |instance| object(resource, instance)));
        Ok(StateFile { serial: opened.field("serial")?, lineage: opened.field("lineage")?, objects: objects.collect() })
    }
}

fn object(resource: &stored::Resource, instance: &stored::Instance) -> StateObject {
    let attributes = Value::parse_or_null(instance.attributes);
    let mut hasher = Sha256::new();
    attributes.feed(&mut |bytes| hasher.update(bytes));
    let identifier = |name| {
        attributes.get(name).text().filter(|id| !id.is_empty() && !instance.is_sensitive(name)).map(str::to_owned)
    };
    StateObject {
        address: resource.address_of(instance),
        deposed: instance.deposed.clone().filter(|key| !key.is_empty()),
        resource_type: resource.resource_type.clone(),
        real_id: identifier("id"),
        arn: identifier("arn"),
        tainted: instance.status.as_deref() == Some("tainted"),
        fingerprint: hasher.finalize().into(),
    }
}

/// The file as plain UTF-8, which is all that the engines read.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>, StateError> {
    interlock_config::to_utf8(bytes).map_err(|_| StateError::NotAState(Document::CutOff))
}

/// A state without resources. Its serial is 1, since a plan made on serial 0 applies over any lineage.
pub fn empty(lineage: &str) -> Vec<u8> {
    let state = json!({
        "version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": lineage, "outputs": {}, "resources": [],
    });
    format!("{state:#}\n").into_bytes()
}

/// The same state, decoded, with another serial and lineage. Every other byte stays.
pub fn renumbered(bytes: &[u8], serial: u64, lineage: &str) -> Result<Vec<u8>, StateError> {
    let utf8 = decode(bytes)?;
    let opened = stored::open(&utf8)?;
    StateFile::read(&opened).map_err(StateError::Malformed)?;
    let place_of = |name| {
        let raw = opened.members.get(name)?;
        let start = offset_in(opened.text, raw);
        Some(start..start + raw.get().len())
    };
    let serial_place = place_of("serial").ok_or(StateError::Malformed("serial"))?;
    let mut edits = match place_of("lineage") {
        Some(place) => vec![(serial_place, serial.to_string()), (place, json!(lineage).to_string())],
        None => vec![(serial_place, format!("{serial}, \"lineage\": {}", json!(lineage)))],
    };
    edits.sort_by_key(|(place, _)| place.start);
    let mut text = opened.text.to_owned();
    edits.into_iter().rev().for_each(|(place, replacement)| text.replace_range(place, &replacement));
    Ok(text.into_bytes())
}
