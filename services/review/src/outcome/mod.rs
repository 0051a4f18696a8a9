//! What an apply really did, from the engine's events checked against the state before and after.
//!
//! Neither source is enough alone. Events get lost, and forgets, imports and moves have none. The state lags behind
//! a vanished runner, changes by a mere refresh, and cannot tell two objects apart that have the same identifier.

mod events;
mod evidence;
mod judgement;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::state::StateFile;
use crate::{Action, Line};

/// An `apply_start`, `apply_complete` or `apply_errored` message of the engine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ApplyEvent {
    pub address: String,
    pub stage: Stage,
    /// The hook's action: `create`, `update` or `delete`. Others are passed over.
    pub action: String,
    /// The hook's `id_value`.
    pub real_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Started,
    Completed,
    Errored,
}

/// What became of one line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LineOutcome {
    pub line_id: String,
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub action: Action,
    pub progress: Progress,
    /// What is known to have happened, in order. A line that is not done can have effects too.
    pub effects: Vec<Effect>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Progress {
    Done,
    Failed,
    NotStarted,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    pub kind: EffectKind,
    /// The identifier of the object concerned. It can hold a copy of a secret: mask it to show it.
    pub real_id: Option<String>,
    /// Its ARN, where the state has one. The same caution holds.
    pub arn: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EffectKind {
    Created,
    Updated,
    Destroyed,
    Forgotten,
    Imported,
    Moved,
}

/// One outcome for each line, in the same order. `events` are in the order in which the engine printed them.
///
/// `state_is_final` says that `after` is what the engine wrote last. Without that, a completed event counts though
/// the state does not show it, and a line of which nothing is heard is [`Progress::Unknown`].
pub fn reconcile(
    lines: &[Line],
    events: &[ApplyEvent],
    before: &StateFile,
    after: &StateFile,
    state_is_final: bool,
) -> Vec<LineOutcome> {
    let outcome = |evidence: evidence::Evidence| {
        let (progress, effects) = judgement::judge(&evidence);
        let line = evidence.line;
        LineOutcome {
            line_id: line.id.clone(),
            address: line.address.clone(),
            resource_type: line.resource_type.clone(),
            action: line.action,
            progress,
            effects,
        }
    };
    evidence::gather(lines, events, before, after, state_is_final).into_iter().map(outcome).collect()
}
