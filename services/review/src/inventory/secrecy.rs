//! What may be shown of a state.
//!
//! A state's own marks are not enough. Older engines leave out those of the provider's schema, and `state pull` puts
//! the puller's version on any state, so the file does not even tell whether it is complete. Plans do carry those
//! marks. So a value is shown only at a place that some plan has *cleared*, by holding an unmarked value there.

use std::collections::{BTreeSet, HashMap};

use interlock_config::Configuration;

use super::objects::{Contents, Object, Path, mark_at};
use crate::diff::is_checksum;
use crate::secrets::is_credential;
use crate::value::Value;
use crate::{Masker, Plan, SENSITIVE, Secrets};

/// What a workspace's variables and plans tell of its secrets.
#[derive(Default)]
pub struct Secrecy {
    secrets: Secrets,
    /// By resource type.
    cleared: HashMap<String, Cleared>,
    /// By address.
    marked: HashMap<String, BTreeSet<Path>>,
}

/// The names and keys below one place that are cleared. A list's positions are left out.
#[derive(Default)]
struct Cleared(HashMap<String, Cleared>);

/// [`Secrecy`], with the secrets of the states at hand.
pub(super) struct Veil<'s> {
    secrecy: &'s Secrecy,
    pub masker: Masker,
}

impl Secrecy {
    pub fn new(known_secrets: &[String]) -> Secrecy {
        let mut secrecy = Secrecy::default();
        known_secrets.iter().for_each(|secret| secrecy.secrets.add(secret));
        secrecy
    }

    pub fn learn(&mut self, plan: &Plan, config: &Configuration) {
        self.secrets.add_from_plan(plan);
        config.secret_texts().into_iter().for_each(|secret| self.secrets.add(secret));
        for entry in plan.changes.iter().filter(|entry| entry.is_managed() && entry.change.has_masks()) {
            let values = entry.values(plan.drift_of(entry));
            let mut marks = BTreeSet::new();
            for value in [&values.state, &values.live, &values.planned] {
                self.cleared.entry(entry.resource_type.to_string()).or_default().add(value);
                collect_marks(value, &mut Vec::new(), &mut marks);
            }
            if !marks.is_empty() {
                for address in [&entry.address, entry.earlier_address()] {
                    self.marked.entry(address.to_owned()).or_default().extend(marks.iter().cloned());
                }
            }
        }
    }

    pub(super) fn veil(&self, states: &[&Contents]) -> Veil<'_> {
        let mut secrets = self.secrets.clone();
        for state in states {
            secrets.add_from_state(state.text);
            for object in &state.objects {
                let values = self.marked_values(object, object);
                secrets.add_marked(&values);
                add_credentials(&mut secrets, &values, self.cleared.get(&object.resource_type));
            }
        }
        Veil { secrecy: self, masker: secrets.masker() }
    }

    /// With every mark that a state or a plan has for the object, or for its `counterpart` in another state.
    fn marked_values<'a>(&self, object: &Object<'a>, counterpart: &Object) -> Value<'a> {
        let mut values = object.values();
        let planned = [&object.address, &counterpart.address].into_iter().filter_map(|at| self.marked.get(at));
        for path in object.marks.iter().chain(&counterpart.marks).chain(planned.flatten()) {
            mark_at(&mut values, path);
            if object.resource_type == "terraform_data" && path.first().is_some_and(|name| name == "input") {
                // Its `output` is its `input` without the marks.
                mark_at(&mut values, &[&["output".to_owned()], &path[1..]].concat());
            }
        }
        values
    }
}

impl Veil<'_> {
    /// For attributes that are known to name an object, and that no provider's schema calls sensitive.
    pub fn naming_values<'a>(&self, object: &Object<'a>) -> Value<'a> {
        let mut values = self.secrecy.marked_values(object, object);
        // Each attribute of these spells the same random value, so one that is secret gives away all.
        if ["random_id", "random_string"].contains(&object.resource_type.as_str()) {
            let is_secret = |text: &str| self.masker.mask(text) != text;
            let is_used_as_secret = values.members().any(|(_, member)| member.unmarked().text().is_some_and(is_secret));
            if is_used_as_secret || !self.secrecy.cleared.contains_key(&object.resource_type) {
                values.mark(&Value::Bool(true));
            }
        }
        values
    }

    /// For any attribute: what no plan has cleared is marked too.
    pub fn cleared_values<'a>(&self, object: &Object<'a>, counterpart: &Object) -> Value<'a> {
        let mut values = self.secrecy.marked_values(object, counterpart);
        self.secrecy.cleared.get(&object.resource_type).unwrap_or(&Cleared::default()).mark_the_rest(&mut values);
        values
    }

    /// The masked `id` or `arn` among [`Veil::naming_values`].
    pub fn identifier(&self, values: &Value, name: &str) -> Option<String> {
        let value = values.unmarked().get(name);
        let text = value.unmarked().text().filter(|text| !text.is_empty())?;
        let is_marked = [values, value].into_iter().any(|value| matches!(value, Value::Sensitive(_)));
        let is_hidden = is_marked || (is_checksum(value) && values.has_secret_text());
        Some(if is_hidden { SENSITIVE.to_owned() } else { self.masker.mask(text) })
    }
}

impl Cleared {
    fn add(&mut self, value: &Value) {
        value.items().iter().for_each(|item| self.add(item));
        // A null takes no mark, so it tells nothing.
        for (key, member) in value.members().filter(|(_, member)| !matches!(member, Value::Null | Value::Sensitive(_)))
        {
            self.0.entry(key.to_owned()).or_default().add(member);
        }
    }

    fn mark_the_rest(&self, value: &mut Value) {
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| self.mark_the_rest(item)),
            Value::Map(members) => {
                for (key, member) in members {
                    match self.0.get(key.as_ref()) {
                        Some(cleared) => cleared.mark_the_rest(member),
                        None => member.mark(&Value::Bool(true)),
                    }
                }
            }
            _ => {}
        }
    }
}

fn collect_marks(value: &Value, path: &mut Path, found: &mut BTreeSet<Path>) {
    if matches!(value, Value::Sensitive(_)) {
        found.insert(path.clone());
    }
    let items = value.items().iter().enumerate().map(|(position, item)| (position.to_string(), item));
    let nested =
        value.members().filter(|(_, member)| matches!(member, Value::Sensitive(_) | Value::List(_) | Value::Map(_)));
    for (step, child) in items.chain(nested.map(|(key, member)| (key.to_owned(), member))) {
        path.push(step);
        collect_marks(child, path, found);
        path.pop();
    }
}

/// Where no plan tells, a name such as `password` does, and its value is then hidden in its copies too.
fn add_credentials(secrets: &mut Secrets, value: &Value, cleared: Option<&Cleared>) {
    value.items().iter().for_each(|item| add_credentials(secrets, item, cleared));
    for (key, member) in value.members() {
        let cleared = cleared.and_then(|cleared| cleared.0.get(key));
        let only_names_one = || ["_id", "_arn", "_name"].iter().any(|ending| key.ends_with(ending));
        match member {
            Value::Text(text) if cleared.is_none() && is_credential(key) && !only_names_one() => secrets.add(text),
            _ => add_credentials(secrets, member, cleared),
        }
    }
}
