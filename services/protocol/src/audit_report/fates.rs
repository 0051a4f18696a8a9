//! What became of runs. A plan's events about guards and exemptions count only as far as its run got.

use std::collections::HashMap;

use crate::api::AuditEvent;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    #[default]
    Open,
    /// It ended before an apply began.
    Dropped,
    /// Its apply began, so any part of the plan may have happened.
    Begun,
    /// It was applied whole, or had nothing to apply.
    Completed,
}

#[derive(Default)]
pub struct Fates(HashMap<String, Fate>);

impl Fates {
    /// The kinds of event that tell a fate.
    pub const TOLD_BY: [(&str, Fate); 9] = [
        ("run.applied", Fate::Completed),
        ("run.no_changes", Fate::Completed),
        ("run.apply_started", Fate::Begun),
        ("run.blocked", Fate::Dropped),
        ("run.cancelled", Fate::Dropped),
        ("run.failed", Fate::Dropped),
        ("run.rejected", Fate::Dropped),
        ("run.stale", Fate::Dropped),
        ("run.superseded", Fate::Dropped),
    ];

    /// Takes events in any order.
    pub fn see(&mut self, kind: &str, run: &str) {
        if let Some((_, told)) = Fates::TOLD_BY.iter().find(|(telling, _)| *telling == kind) {
            let fate = self.0.entry(run.to_owned()).or_default();
            *fate = (*fate).max(*told);
        }
    }

    /// The fate of the event's run.
    pub fn of(&self, event: &AuditEvent) -> Fate {
        event.run.as_ref().and_then(|run| self.0.get(run)).copied().unwrap_or_default()
    }

    /// Whether the event tells of more than a plan that never ran. A guard counts as weakened once an apply began, and
    /// as strengthened only once it was completed.
    pub fn took_effect(&self, event: &AuditEvent) -> bool {
        match event.kind.as_str() {
            "run.exempted" => self.of(event) >= Fate::Begun,
            "guard.changed" if event.has("weakens") => self.of(event) >= Fate::Begun,
            "guard.changed" | "guard.restored" => self.of(event) == Fate::Completed,
            _ => true,
        }
    }
}
