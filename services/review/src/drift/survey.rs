//! Tells the kinds of drift apart, attribute by attribute.
//!
//! What a plan would change is taken from its lines, so that noise stays out just as it does there.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::{Drifted, DriftedKind, PathStep, movers};
use crate::diff::{self, Difference, Sides, Step};
use crate::lines::{Context, drop_repeated_tags};
use crate::plan::{ResourceChange, Values};
use crate::value::{NULL, Value};
use crate::{Action, Cause, Line, SENSITIVE};

/// One object, and the places where two of its values differ.
struct Object<'o> {
    context: &'o Context<'o>,
    entry: &'o ResourceChange<'o>,
    values: &'o Values<'o>,
    differences: Vec<Difference<'o>>,
}

pub(crate) fn survey(context: &Context, entries: &[(&ResourceChange, Action)], lines: &[Line]) -> Vec<Drifted> {
    let is_check = context.inputs.history.check.is_some();
    let mut found = Vec::new();
    for ((entry, _), line) in entries.iter().zip(lines) {
        if is_check || line.causes.contains(&Cause::Drift) {
            found.extend(of_line(context, entry, line));
        }
    }
    let current = context.plan.changes.iter().filter(|entry| entry.is_managed() && entry.deposed.is_none());
    found.extend(current.flat_map(|entry| ignored(context, entry)));
    let mut keys = HashSet::new();
    found.retain(|drifted| keys.insert(drifted.key.clone()));
    found
}

fn of_line(context: &Context, entry: &ResourceChange, line: &Line) -> Vec<Drifted> {
    if line.action == Action::Create && line.causes.contains(&Cause::Drift) {
        return vec![Drifted::of_object(DriftedKind::Deleted, line)];
    }
    let check = context.inputs.history.check.as_ref();
    if !matches!(line.action, Action::Update | Action::Replace) || line.attributes.is_empty() {
        let check = check.filter(|_| line.causes != [Cause::Cascade]);
        let moved = Drifted::of_object(DriftedKind::Moved, line);
        return Vec::from_iter(check.map(|check| movers::explain(context, check, entry, &[], moved)));
    }
    let values = context.values_as_intended(entry);
    let object = Object::new(context, entry, &values);
    let mut found = Vec::new();
    for difference in &object.differences {
        let path = context.masker.show_path(&difference.path);
        match (line.attributes.iter().find(|attribute| attribute.path == path).map(|found| found.cause), check) {
            (Some(cause @ (Cause::Drift | Cause::Both)), _) => {
                let because = because_changed(cause, line.action).to_owned();
                found.push(Drifted { because, ..object.drifted(DriftedKind::Changed, difference) });
            }
            (Some(Cause::Config), Some(check)) => {
                let moved = Drifted { because: line.because.clone(), ..object.drifted(DriftedKind::Moved, difference) };
                found.push(movers::explain(context, check, entry, &difference.keys(), moved));
            }
            _ => {}
        }
    }
    // A list that drifted in two ways counts as changed outside.
    found.sort_by_key(|drifted| drifted.kind);
    found
}

fn because_changed(cause: Cause, action: Action) -> &'static str {
    match (cause, action) {
        (_, Action::Replace) => "Someone changed it outside. The next apply undoes that, and replaces the object.",
        (Cause::Both, _) => "Someone changed it outside, and the configuration now asks for a third value.",
        _ => "Someone changed it outside. The next apply undoes that.",
    }
}

fn ignored(context: &Context, entry: &ResourceChange) -> Vec<Drifted> {
    let memory = context.inputs.history.memory.as_ref();
    if context.plan.drift_of(entry).is_none() && !memory.is_some_and(|memory| memory.remembers(entry)) {
        return Vec::new();
    }
    let block = entry.block();
    let resource = context.inputs.config.and_then(|config| config.resource(&block));
    let paths = resource.and_then(|resource| resource.ignored_paths()).unwrap_or_default();
    if paths.is_empty() || !matches!(entry.action(), None | Some(Action::Update | Action::Move)) {
        return Vec::new();
    }
    // The differences that a plan would show, did it not look away.
    let Values { state, live, .. } = context.values_as_intended(entry);
    let values = Values { planned: state.clone(), state, live };
    let object = Object::new(context, entry, &values);
    let is_ignored = |difference: &&Difference| {
        let keys = difference.keys();
        // `all` covers what the provider computes too, which is noise.
        let is_set = || context.wiring.declaration(&block).is_some_and(|block| block.find(&keys[..1]).is_some());
        let covers = |path: &Vec<String>| {
            let named = path.iter().filter(|step| step.parse::<usize>().is_err());
            if path.is_empty() { is_set() } else { named.zip(&keys).all(|(step, key)| step == key) }
        };
        paths.iter().any(covers) && !difference.sides.state.survives_refresh_as(difference.sides.live)
    };
    let drifted = |difference: &Difference| {
        let drifted = object.drifted(DriftedKind::Ignored, difference);

        Drifted {
            planned: drifted.live.clone(),
            because: "Someone changed it outside. Plans leave it alone, since ignore_changes covers it.".to_owned(),
            ..drifted
        }
    };
    object.differences.iter().filter(is_ignored).map(drifted).collect()
}

impl<'o> Object<'o> {
    fn new(context: &'o Context<'o>, entry: &'o ResourceChange<'o>, values: &'o Values<'o>) -> Object<'o> {
        let mut differences = diff::differences(values, context.masker, !entry.change.has_masks());
        drop_repeated_tags(&mut differences, values);
        Object { context, entry, values, differences }
    }

    fn drifted(&self, kind: DriftedKind, difference: &Difference<'o>) -> Drifted {
        let (masker, Values { state, live, planned }) = (self.context.masker, self.values);
        let object = Sides { state, live, planned };
        let (path, sides) = follow(object, &difference.path);
        let [state, live, planned] = self.show(path, sides);

        let attribute = masker.show_path(path);
        let as_document = |text: &str| Value::parse_document(text).map(|document| masker.show(&document));
        let step = |(depth, step): (usize, &Step)| match *step {
            Step::Key(name) if depth == 0 => PathStep::Key(name.to_owned()),
            Step::Key(key) => PathStep::Key(masker.mask(key)),
            Step::Position(position) => PathStep::Position(position),
        };
        let resource = self.context.inputs.config.and_then(|config| config.resource(&self.entry.block()));
        let blank = Drifted::new(kind, &masker.mask_address(&self.entry.address), &self.entry.resource_type, attribute);
        Drifted {
            path: path.iter().enumerate().map(step).collect(),
            sensitive: blank.attribute.contains(SENSITIVE)
                || self.is_hidden(path, sides)
                || sides.each().any(|value| masker.touches(value)),
            diff: (!sides.planned.has_unknown())
                .then(|| diff::text::diff_items(&planned, &live, as_document))
                .flatten(),

            // A rule can name what lies deeper than the list that stands for it.
            security: super::security::concern(&self.entry.resource_type, &masker.show_path(&difference.path)),
            file: resource.map(|resource| resource.location.file.clone()),
            line: resource.map(|resource| resource.location.line),
            state,
            live,
            planned,
            ..blank
        }
    }

    fn show(&self, path: &[Step<'o>], sides: Sides) -> [Json; 3] {
        let is_hidden = self.is_hidden(path, sides);
        [sides.state, sides.live, sides.planned].map(|value| match value {
            Value::Null | Value::Unknown => self.context.masker.show(value),
            _ if is_hidden => SENSITIVE.into(),
            _ => self.context.masker.show(value),
        })
    }

    /// A value shows nothing that the review would hide of its parts.
    fn is_hidden(&self, path: &[Step<'o>], sides: Sides) -> bool {
        fn has_checksum(value: &Value) -> bool {
            diff::is_checksum(value) || value.children().any(has_checksum)
        }
        let Values { state, live, planned } = self.values;
        self.differences.iter().any(|difference| difference.hidden && difference.path.starts_with(path))
            || (sides.each().any(has_checksum) && [state, live, planned].into_iter().any(Value::has_secret_text))
    }
}

/// Goes down `path` as far as it means the same in every check.
fn follow<'p, 'v, 's>(object: Sides<'v>, path: &'p [Step<'s>]) -> (&'p [Step<'s>], Sides<'v>) {
    let mut sides = object;
    for (depth, step) in path.iter().enumerate() {
        sides = match *step {
            Step::Key(key) => sides.map(|value| value.unmarked().get(key)),
            Step::Position(_) if sides.each().all(|list| list.items().len() == 1) => {
                sides.map(|list| list.items().first().unwrap_or(&NULL))
            }
            Step::Position(_) => return (&path[..depth], sides),
        };
    }
    (path, sides)
}
