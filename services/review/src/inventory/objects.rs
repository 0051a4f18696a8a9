//! A state's objects, with their values as a plan would have them.

use serde_json::value::RawValue;

use crate::state::{StateError, stored};
use crate::value::Value;

/// The names, keys and positions that lead to a part of an object.
pub(super) type Path = Vec<String>;

pub(super) struct Contents<'a> {
    pub text: &'a [u8],
    pub objects: Vec<Object<'a>>,
    pub outputs: Value<'a>,
}

/// An instance of a managed resource. Nothing in it is masked.
pub(super) struct Object<'a> {
    pub address: String,
    pub deposed: Option<String>,
    pub resource_type: String,
    /// Such as `provider["HOST/hashicorp/aws"].west`.
    pub provider: String,
    pub tainted: bool,
    pub attributes: Option<&'a RawValue>,
    /// What the state itself marks as sensitive.
    pub marks: Vec<Path>,
}

impl<'a> Contents<'a> {
    /// Stored states are UTF-8.
    pub fn read(text: &'a [u8]) -> Result<Contents<'a>, StateError> {
        let opened = stored::open(text)?;
        let resources: Vec<stored::Resource> = opened.field("resources").map_err(StateError::Malformed)?;
        let mut objects = Vec::new();
        for resource in resources.iter().filter(|resource| resource.mode == "managed") {
            objects.extend(resource.instances.iter().flatten().map(|instance| Object {
                address: resource.address_of(instance),
                deposed: instance.deposed.clone().filter(|key| !key.is_empty()),
                resource_type: resource.resource_type.clone(),
                provider: resource.provider.clone().unwrap_or_default(),
                tainted: instance.status.as_deref() == Some("tainted"),
                attributes: instance.attributes,
                marks: Value::parse_or_null(instance.sensitive_attributes).items().iter().map(path_of).collect(),
            }));
        }
        Ok(Contents { text, objects, outputs: Value::parse_or_null(opened.members.get("outputs")) })
    }
}

impl<'a> Object<'a> {
    pub fn key(&self) -> (&str, Option<&str>) {
        (&self.address, self.deposed.as_deref())
    }

    /// Without marks, and without the wrappers of attributes whose type no schema fixes.
    pub fn values(&self) -> Value<'a> {
        let mut values = Value::parse_or_null(self.attributes);
        if let Value::Map(members) = &mut values {
            for (_, value) in members {
                if let Some(inner) = stored::dynamic_value(value) {
                    *value = inner.clone();
                }
            }
        }
        values
    }
}

/// A step that is no name, key or position ends the path, which then covers more.
fn path_of(steps: &Value) -> Path {
    steps.items().iter().map_while(|step| stored::step_key(step).text().map(str::to_owned)).collect()
}

/// Where the path does not fit the value, all that it has reached is marked.
pub(super) fn mark_at(value: &mut Value, path: &[String]) {
    let is_wrapper = stored::dynamic_value(value).is_some();
    match (&mut *value, path.split_first()) {
        (Value::Map(members), Some((step, rest))) if !is_wrapper => {
            members.iter_mut().filter(|(key, _)| key == step).for_each(|(_, member)| mark_at(member, rest));
        }
        (Value::List(items), Some((step, rest))) if step.parse::<usize>().is_ok() => {
            step.parse().ok().and_then(|at: usize| items.get_mut(at)).into_iter().for_each(|item| mark_at(item, rest));
        }
        _ => value.mark(&Value::Bool(true)),
    }
}
