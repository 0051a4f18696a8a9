//! An entry of `resource_changes` or `resource_drift`.

use std::borrow::Cow;

use interlock_config::address;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Action;
use crate::value::Value;

#[derive(Deserialize)]
pub(crate) struct ResourceChange<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub previous_address: Option<String>,
    pub deposed: Option<String>,
    #[serde(borrow)]
    pub mode: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub resource_type: Cow<'a, str>,
    #[serde(borrow, default)]
    pub provider_name: Cow<'a, str>,
    pub action_reason: Option<String>,
    #[serde(borrow)]
    pub change: Change<'a>,
}

#[derive(Deserialize)]
pub(crate) struct Change<'a> {
    actions: Vec<Verb>,
    #[serde(borrow)]
    pub before: Option<&'a RawValue>,
    pub after: Option<&'a RawValue>,
    pub after_unknown: Option<&'a RawValue>,
    pub before_sensitive: Option<&'a RawValue>,
    after_sensitive: Option<&'a RawValue>,
    pub replace_paths: Option<&'a RawValue>,
    pub importing: Option<&'a RawValue>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Verb {
    NoOp,
    Read,
    Open,
    Create,
    Update,
    Delete,
    Forget,
    #[serde(other)]
    Other,
}

/// The three things that a plan reconciles. A part that one of them marks as sensitive is marked in all.
pub(crate) struct Values<'a> {
    pub state: Value<'a>,
    pub live: Value<'a>,
    pub planned: Value<'a>,
}

impl<'a> ResourceChange<'a> {
    /// None for an entry that is no line of the review.
    pub fn action(&self) -> Option<Action> {
        match (self.mode.as_ref(), self.change.actions.as_slice()) {
            ("managed", [Verb::NoOp]) if self.change.importing.is_some() => Some(Action::Import),
            ("managed", [Verb::NoOp]) if self.moved_from().is_some() => Some(Action::Move),
            ("managed", _) => self.change.action(),
            // Old engines list a data source that leaves the state as a delete.
            ("data", [Verb::NoOp | Verb::Read | Verb::Delete]) | ("ephemeral", [Verb::NoOp | Verb::Open]) => None,
            _ => Some(Action::Unknown),
        }
    }

    pub fn is_managed(&self) -> bool {
        self.mode == "managed"
    }

    pub fn is_delete(&self) -> bool {
        self.change.actions == [Verb::Delete]
    }

    /// A data source that is read only during the apply.
    pub fn is_deferred_read(&self) -> bool {
        self.mode == "data" && self.change.actions == [Verb::Read]
    }

    /// The provider's namespace and name.
    pub fn provider(&self) -> &str {
        interlock_config::provider_name(&self.provider_name)
    }

    /// The object's address before this plan.
    pub fn earlier_address(&self) -> &str {
        self.moved_from().unwrap_or(&self.address)
    }

    pub fn moved_from(&self) -> Option<&str> {
        self.previous_address.as_deref().filter(|previous| *previous != self.address)
    }

    pub fn block(&self) -> Cow<'_, str> {
        address::block_of(&self.address)
    }

    /// The block that the object belonged to before this plan.
    pub fn earlier_block(&self) -> Cow<'_, str> {
        address::block_of(self.earlier_address())
    }

    pub fn values(&self, drift: Option<&ResourceChange<'a>>) -> Values<'a> {
        let mut values = self.change.unmarked_values(drift.map(|drift| &drift.change));
        self.mark(&mut values, drift);
        values
    }

    /// For an entry of the drift, where "before" is the state and "after" is what the refresh found.
    pub fn refreshed_values(&self) -> Values<'a> {
        let Values { state, planned, .. } = self.values(None);
        Values { state, live: planned.clone(), planned }
    }

    pub fn mark(&self, values: &mut Values, drift: Option<&ResourceChange<'a>>) {
        for mask in self.change.masks(drift.map(|drift| &drift.change)) {
            values.mark(&mask);
            if self.resource_type == "terraform_data" {
                // Its `output` is its `input` without the marks.
                values.mark(&Value::Map([("output".into(), mask.get("input").clone())].into()));
            }
        }
    }

    /// The object before the change, without marks.
    pub fn before(&self) -> Value<'a> {
        Value::parse_or_null(self.change.before)
    }
}

impl<'a> Change<'a> {
    /// None where nothing changes.
    pub fn action(&self) -> Option<Action> {
        match self.actions.as_slice() {
            [Verb::NoOp | Verb::Read] => None,
            [Verb::Create] => Some(Action::Create),
            [Verb::Update] => Some(Action::Update),
            [Verb::Delete] => Some(Action::Delete),
            [Verb::Forget] => Some(Action::Forget),
            [Verb::Delete, Verb::Create] | [Verb::Create, Verb::Delete] => Some(Action::Replace),
            _ => Some(Action::Unknown),
        }
    }

    /// Without marks, and with gaps for what is unknown.
    pub fn after(&self) -> Value<'a> {
        Value::parse_or_null(self.after)
    }

    pub fn creates_first(&self) -> bool {
        self.actions == [Verb::Create, Verb::Delete]
    }

    /// False in old formats, where any value may be a secret.
    pub fn has_masks(&self) -> bool {
        self.before_sensitive.is_some() || self.after_sensitive.is_some()
    }

    /// A quick test that spares most entries the parsing of their values.
    pub fn may_be_marked(&self) -> bool {
        [self.before_sensitive, self.after_sensitive].into_iter().flatten().any(marks_anything)
    }

    pub fn values(&self) -> Values<'a> {
        let mut values = self.unmarked_values(None);
        self.masks(None).for_each(|mask| values.mark(&mask));
        values
    }

    fn unmarked_values(&self, drift: Option<&Change<'a>>) -> Values<'a> {
        let live = Value::parse_or_null(self.before);
        let state = drift.map_or_else(|| live.clone(), |drift| Value::parse_or_null(drift.before));
        let mut values = Values { state, live, planned: Value::parse_or_null(self.after) };
        values.planned.fill_unknown(&Value::parse_or_null(self.after_unknown));

        values
    }

    fn masks<'c>(&'c self, drift: Option<&'c Change<'a>>) -> impl Iterator<Item = Value<'a>> {
        let masks = [Some(self), drift]
            .into_iter()
            .flatten()
            .flat_map(|change| [change.before_sensitive, change.after_sensitive]);
        let mut marking: Vec<&RawValue> = masks.flatten().filter(|mask| marks_anything(mask)).collect();
        marking.dedup_by_key(|mask| mask.get());
        marking.into_iter().map(Value::parse)
    }
}

/// It can err toward yes.
pub(crate) fn marks_anything(mask: &RawValue) -> bool {
    mask.get().contains("true")
}

impl Values<'_> {
    fn mark(&mut self, mask: &Value) {
        [&mut self.state, &mut self.live, &mut self.planned].into_iter().for_each(|value| value.mark(mask));
    }
}
