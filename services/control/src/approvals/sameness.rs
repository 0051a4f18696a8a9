//! When two plans show a reader the same thing. Where a block stands in its file, and which commit put it there, do
//! not count.

use interlock_review::{Action, Attribute, Cause, Finding, FindingKind, Line, Override, OverrideKind, SENSITIVE};
use serde_json::{Value, json};

pub(super) trait Shown {
    /// Equal for two that read the same.
    fn likeness(&self) -> String;

    /// Two that read the same may still do different things.
    fn is_opaque(&self) -> bool;
}

impl Shown for Line {
    fn likeness(&self) -> String {
        let identity = (&self.id, &self.address, &self.deposed, &self.previous_address, &self.resource_type);
        let deed = (self.action, self.create_first, self.importing, &self.attributes);
        let grounds = (&self.forced_by, &self.causes, &self.follows);
        let stakes = (self.needs_sign_off, self.stateful, &self.snapshot, &self.exempted_by);
        json!([identity, deed, grounds, stakes]).to_string()
    }

    fn is_opaque(&self) -> bool {
        let hides = |attribute: &Attribute| {
            let is_hidden = |value| attribute.sensitive || holds_a_mask(value);
            // What is overwritten matters only where someone set it outside.
            is_hidden(&attribute.planned)
                || attribute.path.contains(SENSITIVE)
                || (matches!(attribute.cause, Cause::Drift | Cause::Both) && is_hidden(&attribute.live))
        };
        // A delete does the same whatever secrets the object holds.
        let writes_hidden = self.action != Action::Delete && self.attributes.iter().any(hides);
        self.action == Action::Unknown || self.address.contains(SENSITIVE) || writes_hidden
    }
}

impl Shown for Override {
    fn likeness(&self) -> String {
        json!([self.id, self.address, self.kind, self.needs_sign_off, self.message]).to_string()
    }

    fn is_opaque(&self) -> bool {
        self.kind == OverrideKind::GuardUnreadable || self.message.contains(SENSITIVE)
    }
}

impl Shown for Finding {
    fn likeness(&self) -> String {
        json!([self.id, self.kind, self.needs_sign_off, self.blocks, self.message, self.hcl]).to_string()
    }

    fn is_opaque(&self) -> bool {
        self.kind == FindingKind::NotUnderstood || self.message.contains(SENSITIVE)
    }
}

fn holds_a_mask(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(SENSITIVE),
        Value::Array(items) => items.iter().any(holds_a_mask),
        Value::Object(members) => members.iter().any(|(key, value)| key.contains(SENSITIVE) || holds_a_mask(value)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
