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
use crate::parallel::in_shares;
use crate::value::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StateFile {
    pub serial: u64,
    /// Empty in the `errored.tfstate` of a first apply.
    pub lineage: String,
    /// The instances of managed resources, deposed ones too.
    pub objects: Vec<StateObject>,
}

/// What storing a state needs to know of it. No attribute is read for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StateHead {
    pub serial: u64,
    pub lineage: String,
    /// How many [`StateFile::objects`] there are.
    pub objects: usize,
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
        let resources = managed_resources(opened)?;
        let instances: Vec<_> = (resources.iter())
            .flat_map(|resource| resource.instances.iter().flatten().map(move |instance| (resource, instance)))
            .collect();
        let shares = in_shares(&instances, |_, share| {
            share.iter().map(|(resource, instance)| object(resource, instance)).collect::<Vec<_>>()
        });
        let objects = shares.into_iter().flatten().collect();
        Ok(StateFile { serial: opened.field("serial")?, lineage: opened.field("lineage")?, objects })
    }
}

impl StateHead {
    /// Accepts and refuses exactly what [`StateFile::parse`] does.
    pub fn parse(bytes: &[u8]) -> Result<StateHead, StateError> {
        StateHead::read(&stored::open(&decode(bytes)?)?).map_err(StateError::Malformed)
    }

    fn read(opened: &Opened) -> Result<StateHead, &'static str> {
        let objects = managed_resources(opened)?.iter().flat_map(|resource| &resource.instances).map(Vec::len).sum();
        Ok(StateHead { serial: opened.field("serial")?, lineage: opened.field("lineage")?, objects })
    }
}

fn managed_resources<'a>(opened: &Opened<'a>) -> Result<Vec<stored::Resource<'a>>, &'static str> {
    let mut resources: Vec<stored::Resource> = opened.field("resources")?;
    if resources.iter().any(|resource| !["managed", "data", "ephemeral"].contains(&resource.mode.as_str())) {
        return Err("mode");
    }
    resources.retain(|resource| resource.mode == "managed");
    Ok(resources)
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
    renumbered_by(bytes, |_| (serial, lineage.to_owned())).map(|(bytes, _)| bytes)
}

/// The same, where the new serial and lineage depend on the old ones. Also gives the new head.
pub fn renumbered_by(
    bytes: &[u8],
    next: impl FnOnce(&StateHead) -> (u64, String),
) -> Result<(Vec<u8>, StateHead), StateError> {
    let utf8 = decode(bytes)?;
    let opened = stored::open(&utf8)?;
    let head = StateHead::read(&opened).map_err(StateError::Malformed)?;
    let (serial, lineage) = next(&head);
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
    let (mut pieces, mut kept_from) = (Vec::new(), 0);
    for (place, replacement) in &edits {
        pieces.extend([&opened.text[kept_from..place.start], replacement]);
        kept_from = place.end;
    }
    pieces.push(&opened.text[kept_from..]);
    Ok((pieces.concat().into_bytes(), StateHead { serial, lineage, ..head }))
}
