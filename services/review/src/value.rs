//! A value of a plan or a state, with what its masks say worked into it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use interlock_config::raw_json::Members;
use serde_json::value::RawValue;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    /// As written, since numbers can exceed every machine type.
    Number(&'a str),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Map(BTreeMap<Cow<'a, str>, Value<'a>>),
    /// Known only after the apply.
    Unknown,
    /// Never holds `Null`, `Unknown` or another `Sensitive` directly.
    Sensitive(Box<Value<'a>>),
}

pub(crate) static NULL: Value<'static> = Value::Null;

impl<'a> Value<'a> {
    /// What does not decode, such as half a surrogate pair, stays text as it is written.
    pub fn parse(raw: &'a RawValue) -> Value<'a> {
        let json = raw.get();
        let parsed = match json.as_bytes() {
            [b'n', ..] => Ok(Value::Null),
            [b't', ..] => Ok(Value::Bool(true)),
            [b'f', ..] => Ok(Value::Bool(false)),
            [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => Ok(Value::Text(json[1..json.len() - 1].into())),
            [b'"', ..] => serde_json::from_str(json).map(|text: String| Value::Text(text.into())),
            [b'[', ..] => serde_json::from_str(json)
                .map(|items: Vec<_>| Value::List(items.into_iter().map(Value::parse).collect())),
            [b'{', ..] => serde_json::from_str(json).map(|Members(members)| {
                Value::Map(members.into_iter().map(|(key, value)| (key, Value::parse(value))).collect())
            }),
            _ => Ok(Value::Number(json)),
        };
        parsed.unwrap_or(Value::Text(json.into()))
    }

    pub fn parse_or_null(raw: Option<&'a RawValue>) -> Value<'a> {
        raw.map_or(Value::Null, Value::parse)
    }

    /// Wraps the parts that a sensitivity mask marks. Where the mask has another shape than the value, all is marked.
    pub fn mark(&mut self, mask: &Value) {
        match (&mut *self, mask) {
            (Value::Null | Value::Unknown | Value::Sensitive(_), _) => {}
            (Value::Map(members), Value::Map(masks)) => {
                for (key, mask) in masks {
                    members.get_mut(key.as_ref()).into_iter().for_each(|member| member.mark(mask));
                }
            }
            (Value::List(items), Value::List(masks)) => {
                items.iter_mut().zip(masks).for_each(|(item, mask)| item.mark(mask));
            }
            _ if mask.marks_anything() => *self = Value::Sensitive(Box::new(std::mem::take(self))),
            _ => {}
        }
    }

    /// Puts `Unknown` where the `after_unknown` mask has it. The plan has a gap or a null there.
    pub fn fill_unknown(&mut self, mask: &Value<'a>) {
        match (&mut *self, mask) {
            (_, Value::Bool(true)) => *self = Value::Unknown,
            (Value::Map(members), Value::Map(masks)) => {
                for (key, mask) in masks.iter().filter(|(_, mask)| mask.marks_anything()) {
                    members.entry(key.clone()).or_default().fill_unknown(mask);
                }
            }
            (Value::List(items), Value::List(masks)) => {
                items.iter_mut().zip(masks).for_each(|(item, mask)| item.fill_unknown(mask));
            }
            (Value::Null, _) if mask.marks_anything() => *self = Value::Unknown,
            _ => {}
        }
    }

    fn marks_anything(&self) -> bool {
        match self {
            Value::Null | Value::Bool(false) => false,
            Value::List(_) | Value::Map(_) => self.children().any(Value::marks_anything),
            _ => true,
        }
    }

    /// A map's member, or null.
    pub fn get(&self, key: &str) -> &Value<'a> {
        match self {
            Value::Map(members) => members.get(key).unwrap_or(&NULL),
            _ => &NULL,
        }
    }

    pub fn items(&self) -> &[Value<'a>] {
        match self {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Value<'a>)> {
        let members = if let Value::Map(members) = self { Some(members) } else { None };
        members.into_iter().flatten().map(|(key, value)| (key.as_ref(), value))
    }

    /// A list's items or a map's values.
    pub fn children(&self) -> impl Iterator<Item = &Value<'a>> {
        self.items().iter().chain(self.members().map(|(_, value)| value))
    }

    /// A string, or the digits of a number.
    pub fn text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            Value::Number(digits) => Some(digits),
            _ => None,
        }
    }

    pub fn unmarked(&self) -> &Value<'a> {
        if let Value::Sensitive(inner) = self { inner } else { self }
    }

    /// Null, or a collection that holds nothing.
    pub fn is_empty(&self) -> bool {
        match self.unmarked() {
            Value::Null => true,
            Value::List(items) => items.is_empty(),
            Value::Map(members) => members.values().all(|member| *member == Value::Null),
            _ => false,
        }
    }

    /// What providers store for an argument that is not set.
    pub fn is_zero(&self) -> bool {
        let value = self.unmarked();
        value.is_empty() || matches!(value, Value::Bool(false) | Value::Number("0")) || value.text() == Some("")
    }

    /// Equal but for marks, and for null against empty.
    pub fn same(&self, other: &Value) -> bool {
        self.matches(other, &|_, _| false)
    }

    /// Like [`Value::same`], and strings that hold JSON count by their meaning.
    pub fn equivalent(&self, other: &Value) -> bool {
        self.matches(other, &same_json)
    }

    /// Equivalent, or different only as a first refresh makes it: by zeros that stand for null.
    pub fn survives_refresh_as(&self, refreshed: &Value) -> bool {
        self.matches(refreshed, &|old, new| (*old == Value::Null && new.is_zero()) || same_json(old, new))
    }

    fn matches(&self, other: &Value, tolerated: &dyn Fn(&Value, &Value) -> bool) -> bool {
        match (self.unmarked(), other.unmarked()) {
            (Value::List(left), Value::List(right)) => {
                left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.matches(right, tolerated))
            }
            (left @ Value::Map(known), right @ Value::Map(_)) => {
                let mut added = right.members().filter(|(key, _)| !known.contains_key(*key));
                left.members().all(|(key, value)| value.matches(right.get(key), tolerated))
                    && added.all(|(_, value)| NULL.matches(value, tolerated))
            }
            (left, right) => left == right || (left.is_empty() && right.is_empty()) || tolerated(left, right),
        }
    }

    /// Equal for equal values, marked or not. It holds only within one process.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.feed(&mut |bytes| bytes.hash(&mut hasher));
        hasher.finish()
    }

    /// Hands over the value in pieces that no other value shares, whatever its formatting was.
    pub fn feed(&self, sink: &mut dyn FnMut(&[u8])) {
        let mut piece = |tag: u8, length: usize, content: &str| {
            sink(&[tag]);
            sink(&(length as u64).to_be_bytes());
            sink(content.as_bytes());
        };
        match self {
            Value::Null => piece(b'-', 0, ""),
            Value::Unknown => piece(b'?', 0, ""),
            Value::Bool(flag) => piece(b'b', usize::from(*flag), ""),
            Value::Number(digits) => piece(b'n', digits.len(), digits),
            Value::Text(text) => piece(b't', text.len(), text),
            Value::Sensitive(inner) => inner.feed(sink),
            Value::List(items) => {
                piece(b'l', items.len(), "");
                items.iter().for_each(|item| item.feed(sink));
            }
            Value::Map(members) => {
                piece(b'm', members.len(), "");
                for (key, value) in members {
                    Value::Text(key.as_ref().into()).feed(sink);
                    value.feed(sink);
                }
            }
        }
    }
}

fn same_json(left: &Value, right: &Value) -> bool {
    fn document<'v>(value: &'v Value) -> Option<Value<'v>> {
        let text = value.text().filter(|text| text.trim_start().starts_with(['{', '[']))?;
        // Unlike a raw value, this parse limits the depth.
        serde_json::from_str::<serde_json::Value>(text).ok()?;
        serde_json::from_str(text).ok().map(Value::parse)
    }
    document(left).is_some_and(|left| document(right).is_some_and(|right| left == right))
}
