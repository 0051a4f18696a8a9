//! Judges whether a plan rebuilds a state: it must bring back every object, and create and destroy nothing.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::import_rules::import_id;
use super::objects::{Contents, Object};
use super::secrecy::{Secrecy, Veil};
use crate::plan::ResourceChange;
use crate::state::StateError;
use crate::value::Value;
use crate::{Action, Plan};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RebuildCheck {
    /// There are no gaps.
    pub passed: bool,
    /// How many objects the plan imports.
    pub imported: usize,
    /// Objects that the plan changes in place. An import often leaves settings to fill in, so these do not fail it.
    pub updated: Vec<String>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Gap {
    pub kind: GapKind,
    pub address: String,
    /// What is wrong, and what to do.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GapKind {
    Destroyed,
    Created,
    /// The address holds another object than it did.
    Different,
    /// The plan does not know of the object.
    Missing,
}

/// `plan` is a whole plan that did not fail, and `secrecy` has learnt from it.
pub fn check(state: &[u8], plan: &Plan, secrecy: &Secrecy) -> Result<RebuildCheck, StateError> {
    let contents = Contents::read(state)?;
    let veil = secrecy.veil(&[&contents]);
    let current = contents.objects.iter().filter(|object| object.deposed.is_none());
    let mut wanted: BTreeMap<&str, &Object> = current.map(|object| (object.address.as_str(), object)).collect();
    let mut check = RebuildCheck::default();
    let mut gap = |kind, address: &str, message: String| {
        check.gaps.push(Gap { kind, address: veil.masker.mask_address(address), message });
    };
    // Objects that are imported under an address which the state did not have, by type and identifier.
    let mut renamed: HashMap<(&str, String), usize> = HashMap::new();
    for entry in plan.changes.iter().filter(|entry| entry.is_managed()) {
        let known = entry
            .deposed
            .is_none()
            .then(|| wanted.remove(entry.earlier_address()).or_else(|| wanted.remove(&*entry.address)));
        let known = known.flatten();
        check.imported += usize::from(entry.change.importing.is_some());
        if entry.action() == Some(Action::Update) {
            check.updated.push(veil.masker.mask_address(&entry.address));
        }
        if let Some((kind, message)) = veil.judge(entry, known) {
            gap(kind, &entry.address, message);
        }
        if let Some(id) = id_of(&entry.before()).filter(|_| known.is_none()) {
            *renamed.entry((&entry.resource_type, id)).or_default() += 1;
        }
    }
    for object in wanted.into_values() {
        match id_of(&object.values()).and_then(|id| renamed.get_mut(&(object.resource_type.as_str(), id))) {
            Some(left @ 1..) => *left -= 1,
            _ => gap(GapKind::Missing, &object.address, MISSING.to_owned()),
        }
    }
    check.gaps.sort_by_key(|gap| gap.kind);
    check.passed = check.gaps.is_empty();
    Ok(check)
}

const MISSING: &str = "The configuration no longer has it, so it would go on existing unmanaged. Put its block back, or delete it by hand.";

impl Veil<'_> {
    fn judge(&self, entry: &ResourceChange, known: Option<&Object>) -> Option<(GapKind, String)> {
        let (kind, message) = match (entry.action(), known) {
            (Some(Action::Create), Some(object)) => {
                let advice = match self.shown_import_id(object, &self.naming_values(object)) {
                    Ok(_) => "Add its import block.",
                    Err(obstacle) => obstacle.advice(),
                };
                return Some((GapKind::Created, format!("The plan would make it a second time. {advice}")));
            }
            (Some(Action::Create), None) => (
                GapKind::Created,
                "That version did not have it. If it exists, import it by hand. If it is new, add it after the rebuild.",
            ),
            (Some(Action::Replace), _) => (
                GapKind::Destroyed,
                "The plan would replace it. The run's review names the attribute that forces this: make the \
                 configuration match it, or put it in ignore_changes.",
            ),
            (Some(Action::Delete | Action::Forget | Action::Unknown), _) => {
                (GapKind::Destroyed, "The plan would not keep it. Read its line in the run's review.")
            }
            (_, Some(object)) if is_another(&entry.before(), object) => (
                GapKind::Different,
                "This is another object than that version had. Check the identifier, and the provider's account and region.",
            ),
            _ => return None,
        };
        Some((kind, message.to_owned()))
    }
}

/// Some providers make up a new `id` at each import, so the identifier of the import must differ as well.
fn is_another(found: &Value, object: &Object) -> bool {
    let known = object.values();
    let [one, other] = [found, &known].map(|values| import_id(&object.resource_type, values).ok());
    id_of(found) != id_of(&known) && (one.is_none() || one != other)
}

fn id_of(values: &Value) -> Option<String> {
    values.get("id").text().map(str::to_owned)
}
