//! Where plans and states hold secrets.

use std::collections::{HashMap, HashSet};

use serde_json::value::RawValue;

use super::{Secrets, is_credential};
use crate::plan::{Change, ResourceChange, Values, marks_anything};
use crate::state::{self, stored};
use crate::value::Value;
use crate::{Plan, parallel};

impl Secrets {
    /// Adds what the plan marks, the values of sensitive variables, and credentials written into provider blocks.
    pub fn add_from_plan(&mut self, plan: &Plan) {
        self.add_from_changes(plan);
        self.add_from_prior_state(plan);
        let variables = Value::parse_or_null(plan.variables);
        let configuration = &plan.configuration;
        configuration.sensitive_variables.iter().for_each(|name| self.add_whole(variables.get(name).get("value")));
        configuration.sensitive_constants.iter().for_each(|constant| self.add_whole(constant));
        configuration.providers.values().for_each(|settings| self.add_credentials(&Value::parse(settings)));
    }

    /// Adds a state's sensitive attributes and outputs. What cannot be read is passed over.
    pub fn add_from_state(&mut self, state_json: &[u8]) {
        let Ok(bytes) = state::decode(state_json) else { return };
        let Ok(opened) = stored::open(&bytes) else { return };
        self.add_outputs(&Value::parse_or_null(opened.members.get("outputs")));
        for resource in opened.field::<Vec<_>>("resources").unwrap_or_default() {
            for instance in Value::parse(resource).get("instances").items() {
                for path in instance.get("sensitive_attributes").items() {
                    self.add_stored(instance.get("attributes"), path.items());
                }
            }
        }
    }

    fn add_from_changes(&mut self, plan: &Plan) {
        let shares = parallel::in_shares(&plan.changes, |_, entries| {
            let mut secrets = Secrets::default();
            for entry in entries {
                let drift = plan.drift_of(entry);
                if entry.change.may_be_marked() || drift.is_some_and(|drift| drift.change.may_be_marked()) {
                    secrets.add_values(&entry.values(drift));
                }
            }
            secrets
        });
        shares.into_iter().for_each(|share| self.merge(share));
        // The engines write the same object as a drift's "after" and a change's "before".
        let repeats = |entry: &ResourceChange| {
            plan.drift_of(entry).filter(|drift| is_same_text(drift.change.after, entry.change.before))
        };
        let joined: HashSet<_> = plan.changes.iter().filter_map(repeats).map(std::ptr::from_ref).collect();
        let alone = plan.drift.iter().filter(|drift| !joined.contains(&std::ptr::from_ref(*drift)));
        alone.filter(|drift| drift.change.may_be_marked()).for_each(|drift| self.add_values(&drift.change.values()));
        for values in plan.outputs.values().filter(|change| change.may_be_marked()).map(Change::values) {
            [values.live, values.planned].iter().for_each(|value| self.add_output(value));
        }
    }

    fn add_values(&mut self, values: &Values) {
        self.add_marked(&values.live);
        for value in [&values.state, &values.planned].into_iter().filter(|value| **value != values.live) {
            self.add_marked(value);
        }
    }

    /// Data sources, and objects outside a plan's targets, are listed nowhere else.
    fn add_from_prior_state(&mut self, plan: &Plan) {
        self.add_outputs(&Value::parse_or_null(plan.prior_state.outputs()));
        let listed: HashMap<&str, _> = plan
            .changes
            .iter()
            .filter(|entry| entry.change.may_be_marked())
            .map(|entry| (entry.address.as_ref(), &entry.change))
            .collect();
        for resource in plan.prior_state.resources() {
            let is_seen = |change: &&Change| {
                is_same_text(change.before, resource.values)
                    && is_same_text(change.before_sensitive, resource.sensitive_values)
            };
            let is_new = |_: &&RawValue| !listed.get(resource.address.as_ref()).is_some_and(is_seen);
            if let Some(mask) = resource.sensitive_values.filter(|mask| marks_anything(mask)).filter(is_new) {
                let mut values = Value::parse_or_null(resource.values);
                values.mark(&Value::parse(mask));
                self.add_marked(&values);
            }
        }
    }

    fn add_outputs(&mut self, outputs: &Value) {
        let sensitive = outputs.children().filter(|output| *output.get("sensitive") == Value::Bool(true));
        sensitive.for_each(|output| self.add_output(output.get("value")));
    }

    /// The engines demand the mark on an output that holds a whole resource with one secret in it. The resource itself
    /// marks that one.
    fn add_output(&mut self, value: &Value) {
        fn holds_resource(value: &Value) -> bool {
            value.get("id").text().is_some() || value.children().any(holds_resource)
        }
        let value = value.unmarked();
        if holds_resource(value) {
            self.collections.insert(value.digest());
            self.add_credential_members(value);
        } else {
            self.add_whole(value);
        }
    }

    fn add_credentials(&mut self, settings: &Value) {
        for (name, setting) in settings.members() {
            if let constant @ Value::Text(_) = setting.get("constant_value")
                && is_credential(name)
            {
                self.add_whole(constant);
            }
        }
        settings.children().for_each(|nested| self.add_credentials(nested));
    }

    /// Follows one of a state's `sensitive_attributes`.
    fn add_stored(&mut self, value: &Value, path: &[Value]) {
        let inner = stored::dynamic_value(value);
        let Some((step, rest)) = path.split_first() else { return self.add_whole(inner.unwrap_or(value)) };
        // A real map can look like the wrapper of a dynamic value, so both readings are followed.
        if let Some(inner) = inner {
            self.add_stored(inner, path);
        }
        match (value, stored::step_key(step)) {
            (Value::Map(_), Value::Text(key)) => self.add_stored(value.get(key), rest),
            (Value::List(items), Value::Number(digits)) => {
                let item = digits.parse().ok().and_then(|position: usize| items.get(position));
                item.into_iter().for_each(|item| self.add_stored(item, rest));
            }
            (Value::Map(_), _) if inner.is_some() => {}
            _ => self.add_whole(value),
        }
    }
}

fn is_same_text(one: Option<&RawValue>, other: Option<&RawValue>) -> bool {
    one.map(RawValue::get) == other.map(RawValue::get)
}
