//! The degrees in which two values can be alike.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use sha2::{Digest, Sha256};

use super::{NULL, Value};

impl Value<'_> {
    /// Equal but for marks, and for null against empty.
    pub fn same(&self, other: &Value) -> bool {
        self.matches(other, &|_, _| false)
    }

    /// Like [`Value::same`], and strings that hold JSON count by their meaning.
    pub fn equivalent(&self, other: &Value) -> bool {
        self.matches(other, &same_json)
    }

    /// Equivalent, or different only as a refresh makes it by itself: by zeros that stand for null, and by the order
    /// of a set's blocks, which such zeros can change.
    pub fn survives_refresh_as(&self, refreshed: &Value) -> bool {
        self.matches(refreshed, &|old, new| {
            (*old == Value::Null && new.is_zero()) || same_json(old, new) || same_blocks(old, new)
        })
    }

    fn matches(&self, other: &Value, tolerated: &dyn Fn(&Value, &Value) -> bool) -> bool {
        match (self.unmarked(), other.unmarked()) {
            (Value::List(left), Value::List(right)) => {
                let in_order = || left.iter().zip(right).all(|(left, right)| left.matches(right, tolerated));
                left.len() == right.len() && (in_order() || tolerated(self.unmarked(), other.unmarked()))
            }
            (left @ Value::Map(_), right @ Value::Map(_)) => {
                left.zip(right).all(|(_, left, right)| left.matches(right, tolerated))
            }
            (left, right) => left == right || (left.is_empty() && right.is_empty()) || tolerated(left, right),
        }
    }

    /// Each key of two maps, in order, with its value in both.
    pub fn zip<'v>(&'v self, other: &'v Value<'v>) -> impl Iterator<Item = (&'v str, &'v Value<'v>, &'v Value<'v>)> {
        let (mut left, mut right) = (self.members().peekable(), other.members().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some((left, _)), Some((right, _))) => left.cmp(right),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (left, right) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
            let value = |member: Option<(&str, &'v Value<'v>)>| member.map_or(&NULL, |(_, value)| value);
            Some((left.or(right)?.0, value(left), value(right)))
        })
    }

    /// Equal for values that are alike in any of the degrees above, apart from what `unknown` marks as a mask does.
    /// It holds only within one process.
    pub fn likeness(&self, unknown: &Value) -> u64 {
        let value = self.unmarked();
        let sum = |parts: &mut dyn Iterator<Item = u64>| parts.fold(0, u64::wrapping_add);
        let tagged = |tag: &str, part: u64| if part == 0 { 0 } else { hash((tag, part)) };
        match value {
            _ if *unknown == Value::Bool(true) || value.is_zero() => 0,
            Value::Map(_) => sum(&mut value.members().map(|(key, part)| tagged(key, part.likeness(unknown.get(key))))),
            Value::List(items) => {
                let masks = unknown.items().iter().chain(std::iter::repeat(&NULL));
                sum(&mut items.iter().zip(masks).map(|(item, mask)| tagged("[]", item.likeness(mask))))
            }
            Value::Text(text) => Value::parse_document(text).map_or_else(|| hash(text), |document| document.digest()),
            _ => value.digest(),
        }
    }

    /// Equal for equal values, marked or not, in every process and release.
    pub fn fingerprint(&self) -> String {
        let mut hasher = Sha256::new();
        self.feed(&mut |bytes| hasher.update(bytes));
        hex::encode(hasher.finalize())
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

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn same_json(left: &Value, right: &Value) -> bool {
    fn document<'v>(value: &'v Value) -> Option<Value<'v>> {
        Value::parse_document(value.text()?)
    }
    document(left).is_some_and(|left| document(right).is_some_and(|right| left == right))
}

/// Whether two lists hold the same blocks, in another order.
fn same_blocks(old: &Value, new: &Value) -> bool {
    fn sorted<'v>(list: &'v Value<'v>) -> Vec<&'v Value<'v>> {
        let mut blocks: Vec<_> = list.items().iter().collect();
        blocks.sort_by_cached_key(|block| block.likeness(&NULL));
        blocks
    }
    let blocks = old.items();
    let may_be_a_set = blocks.len() > 1 && blocks.len() == new.items().len() && matches!(blocks[0], Value::Map(_));
    may_be_a_set && sorted(old).into_iter().zip(sorted(new)).all(|(old, new)| old.survives_refresh_as(new))
}
