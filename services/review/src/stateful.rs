//! Decides whether destroying an object loses data, says why, and what would be left of it.

use std::collections::BTreeSet;

use interlock_config::{Configuration, Setting, address};

use crate::catalogue::Known;
use crate::pattern::Patterns;
use crate::plan::{Plan, ResourceChange, Values};
use crate::value::Value;
use crate::{Inputs, Masker, Snapshot};

pub(crate) const WAS_STATEFUL: &str =
    "It was stateful earlier: by prevent_destroy, deletion protection, or the name that it was moved from.";

pub(crate) struct Statefulness<'a> {
    config: Option<&'a Configuration>,
    patterns: Patterns<'a>,
    guarded: &'a BTreeSet<String>,
}

impl<'a> Statefulness<'a> {
    pub fn new(inputs: &Inputs<'a>, guarded: &'a BTreeSet<String>) -> Statefulness<'a> {
        Statefulness { config: inputs.config, patterns: Patterns::new(inputs.stateful_patterns), guarded }
    }

    /// Why the object is stateful, if it is.
    pub fn judge(&self, entry: &ResourceChange, values: &Values) -> Option<String> {
        let (block, earlier_block) = (entry.block(), entry.earlier_block());
        let names: [&str; 5] = [&entry.address, &block, &entry.resource_type, entry.earlier_address(), &earlier_block];
        by_name(&entry.resource_type, &names, &self.patterns)
            .or_else(|| protected_earlier(entry, values).map(|path| format!("It has deletion protection ({path}).")))
            .or_else(|| self.guard(&block).map(str::to_owned))
    }

    fn guard(&self, block: &str) -> Option<&'static str> {
        self.guarded.contains(block).then(|| match self.config.and_then(|config| config.resource(block)) {
            Some(resource) if *resource.prevent_destroy() == Setting::On => "It is guarded by prevent_destroy.",
            Some(resource) if *resource.prevent_destroy() != Setting::Off => "It may be guarded by prevent_destroy.",
            _ if self.config.is_some_and(|config| config.may_guard_unseen(block)) => {
                "It may be guarded by prevent_destroy."
            }
            _ => WAS_STATEFUL,
        })
    }
}

/// Why its type, or one of its names, makes an object stateful.
pub(crate) fn by_name(resource_type: &str, names: &[&str], patterns: &Patterns) -> Option<String> {
    (Known::of(resource_type).loses().map(|loses| format!("Destroying it loses {loses}.")))
        .or_else(|| patterns.matching(names).map(|pattern| format!("It matches the stateful pattern {pattern}.")))
}

/// The switch that protects the object, in the state or in reality.
pub(crate) fn protected_earlier(entry: &ResourceChange, values: &Values) -> Option<&'static str> {
    protection(entry, &values.live).or_else(|| protection(entry, &values.state))
}

pub(crate) fn protection(entry: &ResourceChange, object: &Value) -> Option<&'static str> {
    let mut switches = Known::of(&entry.resource_type).protections();
    switches.find(|(path, test)| test.holds(object, path) == Some(true)).map(|(path, _)| path.as_str())
}

/// Whether destroying the object leaves a copy. The provider goes by the object as it is, not by the plan.
pub(crate) fn snapshot(entry: &ResourceChange, values: &Values, masker: &Masker) -> Snapshot {
    let object = &values.live;
    let none = |message: String| Snapshot { left: false, message };
    let Some(rule) = Known::of(&entry.resource_type).snapshot(object) else {
        return none("Interlock knows of no snapshot that the destroy leaves.".to_owned());
    };
    let shown = |path: &str| {
        let value = object.at(path).filter(|value| {
            matches!(value, Value::Bool(_))
                || (entry.change.has_masks() && value.text().is_some_and(|text| !text.is_empty()))
        })?;
        Some(value.text().map_or_else(|| value.to_json(), |text| masker.mask(text)))
    };
    if let Some((path, test)) = rule.when.iter().find(|(path, test)| test.holds(object, path) != Some(true)) {
        let comes_too_late = values.planned != Value::Null && test.holds(&values.planned, path) == Some(true);
        let advice = if comes_too_late {
            " Its new value holds only for the new object: apply that by itself first."
        } else {
            ""
        };
        let value = shown(path).unwrap_or_else(|| "not set for one".to_owned());
        return none(format!("No snapshot is left: in the state, {path} is {value}.{advice}"));
    }
    let named_by = rule.named_by.as_deref();
    if let Some(path) = named_by.filter(|path| object.at(path).is_none_or(Value::is_zero)) {
        return none(format!(
            "It should leave {}, but the state has no {path}, so the provider may refuse the destroy.",
            rule.is
        ));
    }
    let name = named_by.and_then(shown).map(|name| format!(", named {name}")).unwrap_or_default();
    Snapshot { left: true, message: format!("Destroying it leaves {}{name}.", rule.is) }
}

/// The blocks that objects move to from a name or a type that made them stateful. A rename must not shed that.
pub(crate) fn inherited(plan: &Plan, inputs: &Inputs) -> Vec<String> {
    let patterns = Patterns::new(inputs.stateful_patterns);
    let is_stateful = |address: &str| {
        let block = address::block_of(address);
        let resource_type = block.rsplit('.').nth(1).unwrap_or_default();
        Known::of(resource_type).loses().is_some() || patterns.matching(&[address, &block, resource_type]).is_some()
    };
    let sheds_it =
        |entry: &&ResourceChange| entry.moved_from().is_some_and(is_stateful) && !is_stateful(&entry.address);
    plan.changes.iter().chain(&plan.drift).filter(sheds_it).map(|entry| entry.block().into_owned()).collect()
}
