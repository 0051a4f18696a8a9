//! The review as it is stored and served. Every value in it is already masked.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub format_version: u32,
    pub verdict: Verdict,
    pub summary: Summary,
    pub lines: Vec<Line>,
    pub drift: Vec<Drift>,
    pub overrides: Vec<Override>,
    pub findings: Vec<Finding>,
    /// Root outputs that change.
    pub outputs: Vec<OutputChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    NoChanges,
    Safe,
    NeedsSignOff,
    Blocked,
}

/// The numbers of the engine's own `Plan:` line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub add: u32,
    pub change: u32,
    pub destroy: u32,
}

/// What the plan does to one object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Line {
    pub id: String,
    pub needs_sign_off: bool,
    pub address: String,
    /// The key of the deposed object that this line is about.
    pub deposed: Option<String>,
    /// Where a `moved` block takes the object from.
    pub previous_address: Option<String>,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub action: Action,
    pub create_first: bool,
    /// The line also imports the object.
    pub importing: bool,
    /// Destroying the object loses data.
    pub stateful: bool,
    /// Why the object counts as stateful, as a sentence.
    pub stateful_because: Option<String>,
    /// The top-level attributes that force a replacement.
    pub forced_by: Vec<String>,
    pub causes: Vec<Cause>,
    pub attributes: Vec<Attribute>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    Forget,
    Import,
    Move,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Config,
    Drift,
    Both,
    Cascade,
    Tainted,
    Requested,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attribute {
    pub path: String,
    pub cause: Cause,
    pub state: Value,
    pub live: Value,
    pub planned: Value,
    /// The values are hidden, and a placeholder stands for each.
    pub sensitive: bool,
    /// The planned value is known only after the apply.
    pub unknown: bool,
    pub forces_replacement: bool,
}

/// An object that changed or vanished outside.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Drift {
    pub address: String,
    pub kind: DriftKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DriftKind {
    Changed,
    Deleted,
}

/// A change to a guard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Override {
    pub id: String,
    pub needs_sign_off: bool,
    /// The block's address, with its module path and no instance keys. For what cannot be read, the module's
    /// address or the file's path.
    pub address: String,
    pub kind: OverrideKind,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OverrideKind {
    PreventDestroyRemoved,
    PreventDestroyAdded,
    RemovedWithoutDestroy,
    GuardUnreadable,
}

/// Something about the plan as a whole. Its message says what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub id: String,
    pub needs_sign_off: bool,
    /// Nothing can approve the plan.
    pub blocks: bool,
    pub kind: FindingKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    PreventDestroyBlocked,
    PlanErrored,
    BackendReplaced,
    HistoryRewritten,
    NotUnderstood,
    UndecidedCandidate,
    AfterInterruption,
    RevertsDrift,
    PartialPlan,
    FirstRun,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OutputChange {
    pub name: String,
    pub action: Action,
}

/// Something that needs a person's signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub id: String,
    /// The line's action, or the kind of the override or finding.
    pub kind: String,
    /// Null for a finding.
    pub address: Option<String>,
    /// Data is at stake: the signer types the address and gives a reason.
    pub stateful: bool,
}

impl Action {
    /// The object that exists now is destroyed, or leaves Interlock's care.
    pub fn is_destructive(self) -> bool {
        matches!(self, Action::Replace | Action::Delete | Action::Forget)
    }
}

impl OverrideKind {
    pub fn weakens_a_guard(self) -> bool {
        match self {
            Self::PreventDestroyRemoved | Self::RemovedWithoutDestroy | Self::GuardUnreadable => true,
            Self::PreventDestroyAdded => false,
        }
    }
}

impl Line {
    pub fn puts_data_at_stake(&self) -> bool {
        self.stateful && (self.action.is_destructive() || self.action == Action::Unknown)
    }
}

impl Review {
    /// Everything that needs a signature: lines, then overrides, then findings.
    pub fn items(&self) -> Vec<Item> {
        let lines = self.lines.iter().filter(|line| line.needs_sign_off).map(|line| Item {
            id: line.id.clone(),
            kind: line.action.to_string(),
            address: Some(line.address.clone()),
            stateful: line.puts_data_at_stake(),
        });
        let overrides = self.overrides.iter().filter(|change| change.needs_sign_off).map(|change| Item {
            id: change.id.clone(),
            kind: change.kind.to_string(),
            address: Some(change.address.clone()),
            stateful: false,
        });
        let findings = self.findings.iter().filter(|finding| finding.needs_sign_off).map(|finding| Item {
            id: finding.id.clone(),
            kind: finding.kind.to_string(),
            address: None,
            stateful: false,
        });
        lines.chain(overrides).chain(findings).collect()
    }
}
