//! Turns the differences of one object into attributes that people can read: noise dropped, cause named, secrets
//! hidden.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Subject;
use crate::causes::Trace;
use crate::diff::{self, Difference, Sides, Step};
use crate::value::Value;
use crate::{Action, Attribute, Cause, SENSITIVE};

/// An attribute, and what was learnt of it on the way.
pub(super) struct Explained {
    pub attribute: Attribute,
    /// For a value that the configuration changes.
    pub trace: Option<Arc<Trace>>,
    pub is_set: bool,
    /// For a cascade, the lines behind it.
    pub follows: Vec<usize>,
}

impl Subject<'_> {
    pub(super) fn attributes(&self) -> Vec<Explained> {
        if matches!(self.action, Action::Forget | Action::Import | Action::Move) {
            return Vec::new();
        }
        let replace_paths = Value::parse_or_null(self.entry.change.replace_paths);
        let mut differences = diff::differences(self.values, self.context.masker, !self.entry.change.has_masks());
        drop_repeated_tags(&mut differences, self.values);
        if !differences.iter().all(is_zero_of_a_refresh) {
            differences.retain(|difference| !is_zero_of_a_refresh(difference));
        }
        let explained = differences.iter().filter_map(|difference| {
            let forcing = || replace_paths.items().iter().filter(|path| overlaps(path.items(), &difference.path));
            let is_named = forcing().any(|path| path.items().len() >= difference.path.len());
            (is_named || !self.is_noise(difference)).then(|| self.explain(difference, forcing().next().is_some()))
        });
        explained.collect()
    }

    pub(super) fn forced_by(&self) -> Vec<String> {
        let paths = Value::parse_or_null(self.entry.change.replace_paths);
        let names: BTreeSet<&str> = paths.items().iter().filter_map(|path| path.items().first()?.text()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// Computed values, and the zeros that providers store for arguments that nobody set.
    fn is_noise(&self, difference: &Difference) -> bool {
        let Sides { live, planned, .. } = difference.sides;
        let is_configured = || self.cause(difference.sides) == Cause::Config;
        match self.action {
            _ if *planned == Value::Unknown => !self.is_set(difference) || self.is_set_to_null(difference),
            Action::Replace | Action::Delete if live.is_zero() && planned.is_empty() => true,
            Action::Delete => self.was_computed(difference),
            Action::Replace if planned.is_empty() && is_configured() => {
                self.can_compare() && !self.is_set(difference) && self.trace(&difference.keys()).edit.is_none()
            }
            Action::Update | Action::Replace if live.is_zero() && planned.is_zero() && is_configured() => {
                difference.path.iter().any(|step| matches!(step, Step::Position(_))) && !self.is_set(difference)
            }
            Action::Create => planned.is_zero() && !self.is_set(difference),
            _ => false,
        }
    }

    fn is_set(&self, difference: &Difference) -> bool {
        let keys = difference.keys();
        self.written.into_iter().flatten().any(|block| block.find(&keys).is_some())
    }

    /// For a delete: the block is known, and did not set the value. What identifies the object is shown all the same.
    fn was_computed(&self, difference: &Difference) -> bool {
        let keys = difference.keys();
        let block = self.context.inputs.base.and_then(|base| base.declaration(self.earlier_block));
        !matches!(keys[..], ["id" | "arn" | "name"]) && block.is_some_and(|block| block.find(&keys[..1]).is_none())
    }

    /// Modules pass on a variable for every argument, and most of those are null. A new object's value is then
    /// unknown although no object stands behind it.
    fn is_set_to_null(&self, difference: &Difference) -> bool {
        let keys = difference.keys();
        let has_references = self
            .written
            .into_iter()
            .flatten()
            .find_map(|block| block.find(&keys))
            .is_some_and(|part| !part.references().is_empty());
        if self.action == Action::Update || !has_references {
            return false;
        }
        let trace = self.trace(&keys);
        match self.action {
            Action::Create => !trace.reaches_objects,
            _ => {
                trace.edit.is_none()
                    && self.behind(&trace, difference).is_empty()
                    && (self.can_compare() || !trace.reaches_objects)
            }
        }
    }

    fn behind(&self, trace: &Trace, difference: &Difference) -> Vec<(usize, Option<String>)> {
        let Sides { live, planned, .. } = difference.sides;
        let behind = self.context.cascades.behind(self.position, trace, live, planned);
        behind
            .into_iter()
            .map(|(line, source)| {
                (line, Some(source.path.join(".")).filter(|path| !path.is_empty() && !source.awaited))
            })
            .collect()
    }

    fn explain(&self, difference: &Difference, forces_replacement: bool) -> Explained {
        let masker = self.context.masker;
        let Difference { path, sides, hidden } = difference;
        let show = |value: &Value| match value {
            Value::Null | Value::Unknown => masker.show(value),
            _ if *hidden => SENSITIVE.into(),
            _ => masker.show(value),
        };
        let mut cause = self.cause(*sides);
        let is_changed_in_place = matches!(self.action, Action::Update | Action::Replace | Action::Unknown);
        let trace = (is_changed_in_place && cause != Cause::Drift).then(|| self.trace(&difference.keys()));
        let behind = trace.as_ref().filter(|_| cause == Cause::Config).map(|trace| self.behind(trace, difference));
        let behind = behind.unwrap_or_default();
        let follows = behind.first().map(|(line, attribute)| {
            cause = Cause::Cascade;
            let address = masker.mask_address(self.context.cascades.address(*line));
            attribute
                .as_ref()
                .map_or_else(|| address.as_str().into(), |name| format!("{address}.{}", masker.mask(name)).into())
        });
        let (live, planned) = (show(sides.live), show(sides.planned));
        let as_document = |text: &str| Value::parse_document(text).map(|document| masker.show(&document));
        let attribute = Attribute {
            path: masker.show_path(path),
            cause,
            state: show(sides.state),
            diff: (*sides.planned != Value::Unknown).then(|| diff::text::diff(&live, &planned, as_document)).flatten(),
            live,
            planned,
            sensitive: *hidden,
            unknown: *sides.planned == Value::Unknown,
            forces_replacement,
            follows,
        };
        Explained {
            attribute,
            is_set: trace.is_none() || self.is_set(difference),
            trace: trace.filter(|_| behind.is_empty()),
            follows: behind.into_iter().map(|(line, _)| line).collect(),
        }
    }

    fn cause(&self, Sides { state, live, planned }: Sides) -> Cause {
        match self.action {
            Action::Delete => Cause::Config,
            _ if self.is_recreation => Cause::Drift,
            _ if state.equivalent(live) => Cause::Config,
            _ if state.equivalent(planned) => Cause::Drift,
            _ if state.survives_refresh_as(live) => Cause::Config,
            _ => Cause::Both,
        }
    }
}

/// Whether one path lies on the way to the other. Positions always match, since those of a set mean nothing.
fn overlaps(replace_path: &[Value], path: &[Step]) -> bool {
    replace_path.iter().zip(path).all(|(forced, step)| match step {
        Step::Key(key) => forced.text() == Some(key),
        Step::Position(_) => true,
    })
}

/// A refresh put a zero where state and plan have null. It counts only where nothing else explains the line. A map's
/// empty value is another thing, since someone added its key.
fn is_zero_of_a_refresh(Difference { path, sides, .. }: &Difference) -> bool {
    let is_argument = matches!(path[..], [_] | [.., Step::Position(_), Step::Key(_)]);
    is_argument && *sides.state == Value::Null && *sides.planned == Value::Null && sides.live.is_zero()
}

/// The AWS provider's `tags_all` is `tags` plus the provider's default tags.
pub(crate) fn drop_repeated_tags(differences: &mut Vec<Difference>, values: &crate::plan::Values) {
    let is_repeated = |difference: &Difference| match difference.path.as_slice() {
        [Step::Key("tags_all"), Step::Key(tag)] => {
            let own = [&values.state, &values.live, &values.planned].map(|side| side.get("tags").unmarked().get(tag));
            difference.sides.each().zip(own).all(|(merged, own)| merged.same(own))
        }
        _ => false,
    };
    differences.retain(|difference| !is_repeated(difference));
}
