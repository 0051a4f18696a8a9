//! Turns the differences of one object into attributes that people can read: noise dropped, cause named, secrets
//! hidden.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::diff::{self, Difference, Sides, Step};
use crate::plan::{Expressions, Plan, ResourceChange, Values};
use crate::value::Value;
use crate::{Action, Attribute, Cause, Masker, SENSITIVE};

/// What stands for a value that is not known yet.
pub const UNKNOWN: &str = "(known after apply)";

/// One entry of a plan, with what it takes to explain it.
pub(crate) struct Subject<'s> {
    pub plan: &'s Plan<'s>,
    pub entry: &'s ResourceChange<'s>,
    pub action: Action,
    pub values: &'s Values<'s>,
    pub dynamic_blocks: &'s [String],
    pub masker: &'s Masker,
}

impl Subject<'_> {
    pub fn attributes(&self) -> Vec<Attribute> {
        if matches!(self.action, Action::Forget | Action::Import | Action::Move) {
            return Vec::new();
        }
        let replace_paths = Value::parse_or_null(self.entry.change.replace_paths);
        let expressions = LazyCell::new(|| self.plan.configuration.expressions(&self.entry.block()));
        let mut attributes = Vec::new();
        for difference in diff::differences(self.values, self.masker, !self.entry.change.has_masks()) {
            let forcing = || replace_paths.items().iter().filter(|path| overlaps(path.items(), &difference.path));
            let is_named = forcing().any(|path| path.items().len() >= difference.path.len());
            if is_named || !self.is_noise(&difference, || self.is_set(&expressions, &difference.path)) {
                attributes.push(self.attribute(&difference, forcing().next().is_some()));
            }
        }
        drop_repeated_tags(attributes)
    }

    pub fn forced_by(&self) -> Vec<String> {
        let paths = Value::parse_or_null(self.entry.change.replace_paths);
        let names: BTreeSet<&str> = paths.items().iter().filter_map(|path| path.items().first()?.text()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// The object was deleted outside, and the plan makes it again.
    pub fn is_recreation(&self) -> bool {
        let drift = self.plan.drift_of(self.entry).and_then(|drift| drift.change.action());
        self.action == Action::Create && drift == Some(Action::Delete)
    }

    /// Computed values, and the zeros that providers store for arguments that nobody set.
    fn is_noise(&self, difference: &Difference, is_set: impl Fn() -> bool) -> bool {
        let Sides { live, planned, .. } = difference.sides;
        match self.action {
            _ if *planned == Value::Unknown => !is_set(),
            Action::Replace | Action::Delete => live.is_zero() && planned.is_empty(),
            Action::Create => planned.is_zero() && !is_set(),
            _ => false,
        }
    }

    fn is_set(&self, expressions: &Expressions, path: &[Step]) -> bool {
        let keys: Vec<&str> =
            path.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None }).collect();
        expressions.sets(&keys) || self.dynamic_blocks.iter().any(|block| keys.first() == Some(&block.as_str()))
    }

    fn attribute(&self, difference: &Difference, forces_replacement: bool) -> Attribute {
        let Difference { path, sides, hidden } = difference;
        let show = |value: &Value| match value {
            Value::Null | Value::Unknown => self.show(value),
            _ if *hidden => SENSITIVE.into(),
            _ => self.show(value),
        };
        Attribute {
            path: self.show_path(path),
            cause: self.cause(*sides),
            state: show(sides.state),
            live: show(sides.live),
            planned: show(sides.planned),
            sensitive: *hidden,
            unknown: *sides.planned == Value::Unknown,
            forces_replacement,
            follows: None,
            diff: None,
        }
    }

    fn cause(&self, Sides { state, live, planned }: Sides) -> Cause {
        match self.action {
            Action::Delete => Cause::Config,
            _ if self.is_recreation() => Cause::Drift,
            _ if state.equivalent(live) => Cause::Config,
            _ if state.equivalent(planned) => Cause::Drift,
            _ if state.survives_refresh_as(live) => Cause::Config,
            _ => Cause::Both,
        }
    }

    /// The first step is a name from the provider's schema. Later ones can be keys that a secret was copied into.
    fn show_path(&self, path: &[Step]) -> String {
        let steps = path.iter().enumerate().map(|(depth, step)| match step {
            Step::Key(name) if depth == 0 => (*name).to_owned(),
            Step::Key(key) => self.masker.mask(key),
            Step::Position(position) => position.to_string(),
        });
        steps.collect::<Vec<_>>().join(".")
    }

    fn show(&self, value: &Value) -> Json {
        match value {
            Value::Sensitive(_) => SENSITIVE.into(),
            _ if self.masker.hides(value) => SENSITIVE.into(),
            Value::Null => Json::Null,
            Value::Unknown => UNKNOWN.into(),
            Value::Bool(flag) => (*flag).into(),
            Value::Number(digits) => number(self.masker.mask(digits)),
            Value::Text(text) => self.masker.mask(text).into(),
            Value::List(items) => items.iter().map(|item| self.show(item)).collect(),
            Value::Map(members) => {
                members.iter().map(|(key, value)| (self.masker.mask(key), self.show(value))).collect()
            }
        }
    }
}

/// A number that would not survive the trip through a reader of JSON is shown as a string.
fn number(digits: String) -> Json {
    const EXACT_DIGITS: usize = 15;
    match digits.parse::<serde_json::Number>() {
        Ok(number) if digits.len() <= EXACT_DIGITS && number.to_string() == digits => number.into(),
        _ => digits.into(),
    }
}

/// Whether one path lies on the way to the other. Positions always match, since those of a set mean nothing.
fn overlaps(replace_path: &[Value], path: &[Step]) -> bool {
    replace_path.iter().zip(path).all(|(forced, step)| match step {
        Step::Key(key) => forced.text() == Some(key),
        Step::Position(_) => true,
    })
}

/// The AWS provider's `tags_all` is `tags` plus the provider's default tags.
fn drop_repeated_tags(attributes: Vec<Attribute>) -> Vec<Attribute> {
    let (merged, mut others): (Vec<_>, Vec<_>) =
        attributes.into_iter().partition(|attribute| attribute.path.starts_with("tags_all."));
    let is_repeated = |merged: &Attribute| {
        let as_tag = Attribute { path: merged.path.replacen("tags_all.", "tags.", 1), ..merged.clone() };
        others.contains(&as_tag)
    };
    let own: Vec<_> = merged.into_iter().filter(|merged| !is_repeated(merged)).collect();
    others.extend(own);
    others
}
