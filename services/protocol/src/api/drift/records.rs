//! What has drifted, and what people decided about it.

use chrono::{DateTime, Utc};
use interlock_review::DiffLine;
pub use interlock_review::{Concern, DriftedKind, Mover};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

/// One drifted attribute, or one whole object. Secrets in its values are hidden.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftRecord {
    pub id: String,
    pub workspace: String,
    /// Empty for a merged change of which no plan says what it touches.
    pub address: String,
    /// Dotted, and empty for a whole object.
    pub attribute: String,
    pub kind: DriftedKind,
    pub security: Option<Concern>,
    /// What was last applied.
    pub state: Value,
    pub live: Value,
    /// What an apply would leave.
    pub planned: Value,
    pub sensitive: bool,
    /// From the value that is wanted to the live one, where they are long.
    pub diff: Option<Vec<DiffLine>>,
    pub because: String,
    /// For a plan that moved: all that can lie behind it.
    pub moved_by: Vec<Mover>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub owner: Option<String>,
    /// Null once that time has passed.
    pub muted_until: Option<DateTime<Utc>>,
    /// Muted, or under `ignore_changes`: it raises no alert.
    pub quiet: bool,
    /// The hold in force on its object that ends last.
    pub hold: Option<DriftHold>,
    /// The run that saw it last. For abandoned intent, the one that was not applied.
    pub run: String,
    pub first_seen_at: DateTime<Utc>,
    pub last_seen_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
    pub url: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftRecordDetail {
    #[serde(flatten)]
    pub record: DriftRecord,
    pub history: Vec<DriftEntry>,
    /// The closed record of the same attribute before this one.
    pub earlier: Option<String>,
    /// The caller may revert, hold, mute and assign it.
    pub may_decide: bool,
    /// Those who can own it, where the caller may decide.
    pub people: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftEntry {
    pub step: DriftStep,
    pub by: String,
    pub note: Option<String>,
    pub run: Option<String>,
    pub at: DateTime<Utc>,
}

/// What happened to a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DriftStep {
    /// The one alert.
    Found,
    /// It was first seen while quiet.
    Noted,
    /// Its kind or its live value is another.
    Changed,
    Closed,
    Assigned,
    Muted,
    Unmuted,
    RevertStarted,
    AdoptPatch,
    IgnorePatch,
    Held,
    Released,
    HoldExpired,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct DriftQuery {
    pub workspace: Option<String>,
    #[param(value_type = Option<String>)]
    pub kind: Option<DriftedKind>,
    pub owner: Option<String>,
    /// Include those that are closed.
    #[serde(default)]
    pub all: bool,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many of the most urgent to leave out.
    pub skip: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DriftRevert {
    /// Target the record's object, and leave the rest of the workspace alone.
    pub only: bool,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DriftMute {
    pub until: DateTime<Utc>,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DriftOwner {
    /// Null for nobody.
    pub owner: Option<String>,
}

/// "This is an incident fix, keep it."
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftHold {
    pub id: String,
    pub workspace: String,
    pub address: String,
    pub reason: String,
    pub placed_by: String,
    pub placed_at: DateTime<Utc>,
    pub until: DateTime<Utc>,
    pub in_force: bool,
    pub released_by: Option<String>,
    pub may_release: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDriftHold {
    /// One object, every instance of a block, or a module.
    pub address: String,
    pub reason: String,
    pub until: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlacedHold {
    #[serde(flatten)]
    pub hold: DriftHold,
    /// The run whose plan went stale.
    pub stale_run: Option<String>,
    /// An apply that had begun, and that the hold cannot stop.
    pub applying_run: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct HoldQuery {
    pub workspace: Option<String>,
    /// Include those that are over.
    #[serde(default)]
    pub all: bool,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many to leave out at the start.
    pub skip: Option<usize>,
}

/// What holds keep a run from doing, and what it could do all the same.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HeldRun {
    pub holds: Vec<DriftHold>,
    /// The addresses of the lines that would break a hold.
    pub held: Vec<String>,
    /// Other lines that no target reaches without a held one.
    pub entangled: Vec<String>,
    /// The targets of a run that does all the rest.
    pub rest: Vec<String>,
    /// Some held attribute has a live value that a patch could write into the configuration.
    pub adoptable: bool,
    pub may_run_rest: bool,
}

impl DriftRecord {
    pub fn can_be_adopted(&self) -> bool {
        (self.kind.is_reverted_by_plans() || self.kind == DriftedKind::Ignored) && !self.sensitive
    }

    /// Its address and its attribute, for a heading.
    pub fn title(&self) -> String {
        match (self.address.as_str(), self.attribute.as_str()) {
            ("", _) => "The configuration as a whole".to_owned(),
            (address, "") => address.to_owned(),
            (address, attribute) => format!("{address}.{attribute}"),
        }
    }
}

impl DriftStep {
    pub fn words(self) -> &'static str {
        match self {
            Self::Found => "Found",
            Self::Noted => "Noted, with no alert",
            Self::Changed => "Changed again",
            Self::Closed => "Closed",
            Self::Assigned => "Assigned",
            Self::Muted => "Muted",
            Self::Unmuted => "Unmuted",
            Self::RevertStarted => "A run was started to revert it",
            Self::AdoptPatch => "A patch was made to adopt it",
            Self::IgnorePatch => "A patch was made to ignore it",
            Self::Held => "Put on hold",
            Self::Released => "The hold was released",
            Self::HoldExpired => "The hold ran out",
        }
    }
}
