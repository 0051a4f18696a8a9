//! How two states differ, with no more in it than a review would show.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::objects::{Contents, Object};
use super::secrecy::{Secrecy, Veil};
use crate::diff::{self, Difference};
use crate::plan::Values;
use crate::state::StateError;
use crate::value::Value;
use crate::{DiffLine, SENSITIVE};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// By kind of change, and then by address.
    pub objects: Vec<ObjectChange>,
    /// As in a review, they are named without their values.
    pub outputs: Vec<OutputDifference>,
    /// How many objects are the same in both.
    pub unchanged: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    Removed,
    /// The address holds an object with another identifier.
    Replaced,
    Changed,
    /// The same object has another address.
    Moved,
    Added,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ObjectChange {
    pub change: ChangeKind,
    pub address: String,
    pub deposed: Option<String>,
    /// For one that moved.
    pub previous_address: Option<String>,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    /// Whether it is tainted in the later state, if that differs from the earlier.
    pub tainted: Option<bool>,
    /// Empty for an object that only one of the states has.
    pub attributes: Vec<AttributeChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttributeChange {
    pub path: String,
    pub before: Json,
    pub after: Json,
    /// The values are secret, or not known to be harmless. A placeholder stands for each.
    pub sensitive: bool,
    /// For JSON documents, texts of several lines, and long lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Vec<DiffLine>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OutputDifference {
    pub name: String,
    pub change: ChangeKind,
}

pub fn compare(before: &[u8], after: &[u8], secrecy: &Secrecy) -> Result<Comparison, StateError> {
    let (before, after) = (Contents::read(before)?, Contents::read(after)?);
    let veil = secrecy.veil(&[&before, &after]);
    let mut removed: BTreeMap<_, _> = before.objects.iter().map(|object| (object.key(), object)).collect();
    let (mut objects, mut added, mut unchanged) = (Vec::new(), Vec::new(), 0);
    for new in &after.objects {
        match removed.remove(&new.key()).map(|old| veil.change(old, new)) {
            Some(Some(change)) => objects.push(change),
            Some(None) => unchanged += 1,
            None => added.push(new),
        }
    }
    let mut gone: HashMap<_, Vec<&Object>> = HashMap::new();
    removed.into_values().for_each(|old| gone.entry(likeness(old)).or_default().push(old));
    for new in added {
        let origin = gone.get_mut(&likeness(new)).filter(|_| new.values().get("id").text().is_some());
        objects.push(match origin.and_then(Vec::pop) {
            Some(old) => ObjectChange {
                previous_address: Some(veil.masker.mask_address(&old.address)),
                ..veil.entry(ChangeKind::Moved, new)
            },
            None => veil.entry(ChangeKind::Added, new),
        });
    }
    objects.extend(gone.into_values().flatten().map(|old| veil.entry(ChangeKind::Removed, old)));
    objects.sort_by_cached_key(|object| (object.change, object.address.clone(), object.deposed.clone()));
    Ok(Comparison { objects, outputs: outputs(&before.outputs, &after.outputs), unchanged })
}

impl Comparison {
    /// Such as `1 removed, 2 changed, 5 unchanged`.
    pub fn summary(&self) -> String {
        let kinds = self.objects.chunk_by(|one, other| one.change == other.change);
        let counts = kinds.map(|objects| format!("{} {}", objects.len(), objects[0].change));
        counts.chain([format!("{} unchanged", self.unchanged)]).collect::<Vec<_>>().join(", ")
    }

    pub fn hides_values(&self) -> bool {
        self.objects.iter().flat_map(|object| &object.attributes).any(|attribute| attribute.sensitive)
    }
}

impl AttributeChange {
    /// The value before and the value after.
    pub fn texts(&self) -> [String; 2] {
        [&self.before, &self.after]
            .map(|value| if *value == SENSITIVE { SENSITIVE.to_owned() } else { value.to_string() })
    }
}

impl Veil<'_> {
    fn entry(&self, change: ChangeKind, object: &Object) -> ObjectChange {
        ObjectChange {
            change,
            address: self.masker.mask_address(&object.address),
            deposed: object.deposed.clone(),
            previous_address: None,
            resource_type: object.resource_type.clone(),
            real_id: self.identifier(&self.naming_values(object), "id"),
            tainted: None,
            attributes: Vec::new(),
        }
    }

    fn change(&self, old: &Object, new: &Object) -> Option<ObjectChange> {
        let tainted = (old.tainted != new.tainted).then_some(new.tainted);
        if tainted.is_none() && old.attributes.map(RawValue::get) == new.attributes.map(RawValue::get) {
            return None;
        }
        let live = self.cleared_values(old, new);
        let values = Values { state: live.clone(), live, planned: self.cleared_values(new, old) };
        let differences = diff::differences(&values, &self.masker, false);
        let attributes: Vec<_> = differences.iter().map(|difference| self.attribute(difference)).collect();
        let [old_id, new_id] = [&values.live, &values.planned].map(|side| side.unmarked().get("id").unmarked().text());
        let change = if old_id == new_id { ChangeKind::Changed } else { ChangeKind::Replaced };
        (tainted.is_some() || !attributes.is_empty()).then(|| ObjectChange {
            tainted,
            attributes,
            ..self.entry(change, new)
        })
    }

    fn attribute(&self, Difference { path, sides, hidden }: &Difference) -> AttributeChange {
        let show =
            |value: &Value| if *hidden && *value != Value::Null { SENSITIVE.into() } else { self.masker.show(value) };
        let (before, after) = (show(sides.live), show(sides.planned));
        let as_document = |text: &str| Value::parse_document(text).map(|document| self.masker.show(&document));
        let diff = diff::text::diff(&before, &after, as_document).map(Vec::from);
        AttributeChange { path: self.masker.show_path(path), before, after, sensitive: *hidden, diff }
    }
}

/// An identifier alone would not do, since many are `none` or a name that two regions share.
fn likeness<'o>(object: &'o Object) -> (&'o str, u64) {
    (&object.resource_type, object.values().digest())
}

fn outputs(before: &Value, after: &Value) -> Vec<OutputDifference> {
    let difference = |(name, old, new): (&str, &Value, &Value)| {
        let change = match (old, new) {
            (Value::Null, _) => ChangeKind::Added,
            (_, Value::Null) => ChangeKind::Removed,
            _ if old.get("value").to_json() == new.get("value").to_json() => return None,
            _ => ChangeKind::Changed,
        };
        Some(OutputDifference { name: name.to_owned(), change })
    };
    before.zip(after).filter_map(difference).collect()
}
