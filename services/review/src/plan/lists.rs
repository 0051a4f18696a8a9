//! The three parts of a plan that grow with it, and a way to read them in the pass that checks the rest.

use interlock_config::raw_json::Members;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

use super::{PriorState, ResourceChange};
use crate::document::Opened;

#[derive(Default)]
pub(super) struct Lists<'a> {
    pub changes: Vec<ResourceChange<'a>>,
    pub drift: Vec<ResourceChange<'a>>,
    pub prior_state: PriorState<'a>,
}

impl<'a> Lists<'a> {
    pub fn of(opened: &Opened<'a>) -> Result<Lists<'a>, &'static str> {
        Ok(Lists {
            changes: opened.field("resource_changes")?,
            drift: opened.field("resource_drift")?,
            prior_state: opened.field("prior_state")?,
        })
    }
}

/// An object's lists, and its other members.
pub(super) struct InOnePass<'a>(pub Lists<'a>, pub Members<'a>);

impl<'de> Deserialize<'de> for InOnePass<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(InOnePass(Lists::default(), Members(Vec::new())))
    }
}

impl<'de> Visitor<'de> for InOnePass<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a plan")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = std::collections::HashSet::new();
        while let Some(key) = map.next_key::<&str>()? {
            match key {
                _ if !seen.insert(key) => return Err(A::Error::custom("a member repeats")),
                "resource_changes" => self.0.changes = map.next_value()?,
                "resource_drift" => self.0.drift = map.next_value()?,
                "prior_state" => self.0.prior_state = map.next_value()?,
                _ => self.1.0.push((key.into(), map.next_value()?)),
            }
        }
        Ok(self)
    }
}
