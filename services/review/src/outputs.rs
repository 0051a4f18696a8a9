//! The outputs of a state, as other workspaces may read them.
//!
//! `terraform_remote_state` drops the `sensitive` mark, so a reader's plans and logs would print a secret. An output
//! that is marked, or holds a copy of a secret, is therefore withheld.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::state::{self, StateError, stored};
use crate::{Masker, Secrets};

pub struct Outputs {
    /// `None` for one that is withheld.
    by_name: BTreeMap<String, Option<Output>>,
}

/// The text is kept as it was written, since a number can have more digits than a float.
#[derive(Deserialize, serde::Serialize)]
struct Output {
    value: Box<RawValue>,
    #[serde(rename = "type")]
    value_type: Box<RawValue>,
    #[serde(default, skip_serializing)]
    sensitive: bool,
}

#[derive(serde::Serialize)]
struct OutputsOnly<'a> {
    version: u8,
    terraform_version: &'static str,
    serial: u8,
    lineage: &'static str,
    outputs: BTreeMap<&'a str, &'a Output>,
    resources: [(); 0],
}

impl Outputs {
    pub fn read(state: &[u8], known_secrets: &[String]) -> Result<Outputs, StateError> {
        let utf8 = state::decode(state)?;
        let outputs: Option<BTreeMap<String, Output>> =
            stored::open(&utf8)?.field("outputs").map_err(StateError::Malformed)?;
        let mut secrets = Secrets::default();
        secrets.add_from_state(&utf8);
        known_secrets.iter().for_each(|secret| secrets.add(secret));
        let masker = secrets.masker();
        let is_plain = |output: &Output| {
            !output.sensitive
                && serde_json::from_str(output.value.get()).is_ok_and(|value| !holds_secret(&value, &masker))
        };
        let by_name = outputs.into_iter().flatten().map(|(name, output)| (name, Some(output).filter(is_plain)));
        Ok(Outputs { by_name: by_name.collect() })
    }

    /// Each name, with its value in JSON unless it is withheld.
    pub fn values(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.by_name.iter().map(|(name, output)| (name.as_str(), output.as_ref().map(|output| output.value.get())))
    }

    /// A state that holds nothing else. It changes only when what is shared changes.
    pub fn as_state(&self) -> Vec<u8> {
        let outputs =
            self.by_name.iter().filter_map(|(name, output)| Some((name.as_str(), output.as_ref()?))).collect();
        let state = OutputsOnly {
            version: 4,
            terraform_version: "1.5.0",
            serial: 1,
            lineage: "outputs",
            outputs,
            resources: [],
        };
        serde_json::to_vec(&state).expect("names and JSON text serialize")
    }
}

fn holds_secret(value: &serde_json::Value, masker: &Masker) -> bool {
    use serde_json::Value;
    let is_secret = |text: &str| masker.mask(text) != text;
    match value {
        Value::String(text) => is_secret(text),
        Value::Number(number) => is_secret(&number.to_string()),
        Value::Array(items) => items.iter().any(|item| holds_secret(item, masker)),
        Value::Object(members) => members.iter().any(|(key, member)| is_secret(key) || holds_secret(member, masker)),
        Value::Null | Value::Bool(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p8_marked_outputs_and_copies_of_secrets_are_withheld_and_numbers_keep_their_digits() {
        let state = br#"{"version": 4, "serial": 7, "lineage": "l", "resources": [], "outputs": {
            "big": {"value": 123456789012345678901234567890, "type": "number"},
            "password": {"value": "hunter2-hunter2", "type": "string", "sensitive": true},
            "url": {"value": ["postgres://app:hunter2-hunter2@db"], "type": ["list", "string"]},
            "token": {"value": "from-a-variable", "type": "string"}
        }}"#;
        let outputs = Outputs::read(state, &["from-a-variable".to_owned()]).expect("a state");
        let values: Vec<_> = outputs.values().collect();
        let big = ("big", Some("123456789012345678901234567890"));
        assert_eq!(values, [big, ("password", None), ("token", None), ("url", None)]);
        let shared = Outputs::read(&outputs.as_state(), &[]).expect("a state");
        assert_eq!(shared.values().collect::<Vec<_>>(), [big]);
    }
}
