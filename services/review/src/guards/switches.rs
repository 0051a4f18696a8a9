//! The guards that are attributes: deletion protection, a last snapshot, and the refusal to destroy what is not empty.

use super::Changes;
use crate::catalogue::{Known, Test};
use crate::causes::{Site, Wiring};
use crate::plan::{ResourceChange, Values};
use crate::value::Value;
use crate::{Action, OverrideKind, stateful};

/// Notes what the plan does to the switches of an object that goes on existing, or is made again.
pub(crate) fn note_switches(wiring: &Wiring, entry: &ResourceChange, values: &Values, changes: &mut Changes) {
    if stateful::protected_earlier(entry, values).is_some() {
        changes.protected.insert(entry.block().into_owned());
    }
    if values.planned == Value::Null || values.state == Value::Null || entry.action() == Some(Action::Forget) {
        return;
    }
    let known = Known::of(&entry.resource_type);
    let mut object = Object { wiring, entry, values, changes };
    for (path, test) in known.protections() {
        object.compare(OverrideKind::DeletionProtectionDisabled, path, test, true);
    }
    for (path, test) in known.forces() {
        object.compare(OverrideKind::ForceDestroyEnabled, path, test, false);
    }
    let leaves_one = |rule: &&crate::catalogue::SnapshotRule| {
        let holds_for = |object| rule.when.iter().all(|(path, test)| test.holds(object, path) == Some(true));
        [&values.state, &values.live, &values.planned].into_iter().any(holds_for)
    };
    for (path, test) in known.snapshot(&values.state).filter(leaves_one).into_iter().flat_map(|rule| &rule.when) {
        object.compare(OverrideKind::FinalSnapshotSkipped, path, test, true);
    }
}

struct Object<'a> {
    wiring: &'a Wiring<'a>,
    entry: &'a ResourceChange<'a>,
    values: &'a Values<'a>,
    changes: &'a mut Changes,
}

impl Object<'_> {
    /// The switch guards while `test` gives `guarding`.
    fn compare(&mut self, kind: OverrideKind, path: &str, test: &Test, guarding: bool) {
        let guards = |object| test.holds(object, path).map(|holds| holds == guarding);
        let Values { state, live, planned } = self.values;
        let (in_state, in_reality, in_plan) =
            (guards(state) == Some(true), guards(live) == Some(true), guards(planned));
        if in_plan == Some(true) && !in_state {
            self.changes.tighten(&self.entry.block(), kind);
        }
        if in_plan == Some(true) || !(in_state || in_reality) {
            return;
        }
        let (block, earlier) = (self.entry.block(), self.entry.earlier_block());
        let keys: Vec<&str> = path.split('.').collect();
        let is_set = self.wiring.declaration(&block).is_some_and(|written| written.find(&keys).is_some());
        let edit = self.wiring.trace(&earlier, &block, &keys).edit.clone();
        let (kind, what) = match in_plan {
            None if !is_set => return,
            None => (OverrideKind::GuardUnreadable, "is known only after the apply. Check by eye what it will be"),
            // It was switched off outside, and the configuration leaves it at that without saying so.
            Some(_) if !in_reality && edit.is_none() && (!is_set || self.is_ignored(&block, &keys)) => return,
            Some(_) => (kind, consequence(kind)),
        };
        let site = edit.or_else(|| Site::of(self.wiring.reading, &earlier, &block, &keys));
        self.changes.add(kind, &block, format!("{path} of {block} {what}."), site);
    }

    fn is_ignored(&self, block: &str, keys: &[&str]) -> bool {
        self.wiring
            .reading
            .config
            .and_then(|config| config.resource(block))
            .is_some_and(|resource| resource.ignores(keys[0]))
    }
}

fn consequence(kind: OverrideKind) -> &'static str {
    match kind {
        OverrideKind::DeletionProtectionDisabled => "is switched off. Once that is applied, nothing refuses a destroy",
        OverrideKind::ForceDestroyEnabled => "now lets a destroy go through, with all that the object holds",
        _ => "changes, so a destroy will leave no snapshot",
    }
}
