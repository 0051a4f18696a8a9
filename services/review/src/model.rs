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
    /// Providers and modules whose version differs from the base's.
    #[serde(default)]
    pub versions: Vec<VersionChange>,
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
    /// Where the block is, or was.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Why the line is in the plan, in a sentence or two.
    #[serde(default)]
    pub because: String,
    /// The lines that this one follows from directly.
    #[serde(default)]
    pub follows: Vec<Link>,
    /// The lines at the far end of `follows`, where the cascade began.
    #[serde(default)]
    pub origins: Vec<Link>,
    /// The edit that led to the line. It can lie outside the block: in a local value, or in a module's call.
    pub edit: Option<Edit>,
    /// For a stateful destroy, where the catalogue knows: whether a copy is left.
    pub snapshot: Option<Snapshot>,
    /// The guard that the block lost in an earlier run.
    pub lost_guard: Option<Box<LostGuard>>,
    /// The pattern by which this replacement needs no signature.
    pub exempted_by: Option<String>,
}

/// Names another line of the same review.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub id: String,
    pub address: String,
}

/// A place where the configuration differs from the base.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Edit {
    /// What was edited, such as `aws_db_instance.orders`, `local.zone` or `module.db`.
    pub declaration: String,
    pub file: String,
    pub line: u32,
    /// Only the server knows it.
    pub commit: Option<Box<Authorship>>,
}

/// The commit that made an edit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Authorship {
    pub id: String,
    /// The author's email address.
    pub author: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Snapshot {
    /// Judged from the prior state, which is what the provider goes by.
    pub left: bool,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LostGuard {
    pub kind: OverrideKind,
    /// The run in which the loss was signed.
    pub run: String,
    pub commit: Option<Authorship>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct VersionChange {
    /// Such as `provider hashicorp/aws` or `module.db`.
    pub of: String,
    pub from: String,
    pub to: String,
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
    /// For a cascade: the address, and the attribute if one is named, that the value comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Box<str>>,
    /// From the live value to the planned one, where they are JSON documents, texts of several lines, or long lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Box<[DiffLine]>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DiffLine {
    pub mark: Mark,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Same,
    Removed,
    Added,
    /// Stands for unchanged lines. Its text says how many.
    Skipped,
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
    /// Only the server knows it.
    pub commit: Option<Authorship>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OverrideKind {
    PreventDestroyRemoved,
    IgnoreChangesWidened,
    CreateBeforeDestroyRemoved,
    ConditionRemoved,
    DeletionProtectionDisabled,
    FinalSnapshotSkipped,
    ForceDestroyEnabled,
    RemovedWithoutDestroy,
    GuardUnreadable,
    PreventDestroyAdded,
    IgnoreChangesNarrowed,
    CreateBeforeDestroyAdded,
    ReplaceTriggeredByChanged,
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
    /// HCL to paste into the root module: the `moved` blocks that avoid a destroy.
    pub hcl: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    StateLost,
    PreventDestroyBlocked,
    PlanErrored,
    BackendReplaced,
    WorkspaceNameChanged,
    MoveUnproven,
    DriftHeld,
    RecreatesObjects,
    MassDisappearance,
    HistoryRewritten,
    NotUnderstood,
    UndecidedCandidate,
    AfterInterruption,
    StateWrittenOutside,
    ProviderTargetChanged,
    RevertsDrift,
    CreateFirstNameCollision,
    LooksLikeRename,
    IndexShift,
    RunsCommands,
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
    /// The weakening that a tightening of this kind takes back.
    pub(crate) fn undoes(self) -> Option<OverrideKind> {
        match self {
            Self::PreventDestroyAdded => Some(Self::PreventDestroyRemoved),
            Self::IgnoreChangesNarrowed => Some(Self::IgnoreChangesWidened),
            Self::CreateBeforeDestroyAdded => Some(Self::CreateBeforeDestroyRemoved),
            _ => None,
        }
    }

    pub fn weakens_a_guard(self) -> bool {
        !matches!(
            self,
            Self::PreventDestroyAdded
                | Self::IgnoreChangesNarrowed
                | Self::CreateBeforeDestroyAdded
                | Self::ReplaceTriggeredByChanged
        )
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
