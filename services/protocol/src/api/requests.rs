//! Changes that wait for a second person.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::{IntoParams, ToSchema};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Request {
    pub id: String,
    /// Such as `force_unlock`, `push_state` or `set_role`.
    pub kind: String,
    pub status: RequestStatus,
    pub workspace: Option<String>,
    /// What confirming it does.
    pub summary: String,
    /// What the second person should know before confirming.
    pub details: Vec<String>,
    /// For a change of settings, policy, role or addresses: each value before and after.
    #[serde(default)]
    pub changes: Vec<SettingChange>,
    pub reason: Option<String>,
    pub requested_by: String,
    pub decided_by: Option<String>,
    /// Whoever asked also confirmed it: nobody else was able to approve, or they used break-glass.
    pub acted_alone: bool,
    /// The opening of break-glass with which they did.
    pub break_glass: Option<String>,
    /// Why it is void.
    pub note: Option<String>,
    /// Why the caller cannot confirm it. Null if they can, or if it is no longer pending.
    pub cannot_confirm: Option<String>,
    pub may_reject: bool,
    pub created_at: DateTime<Utc>,
    pub decided_at: Option<DateTime<Utc>>,
}

/// The values are plain words. A list is joined by commas, and nothing is the empty text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SettingChange {
    pub setting: String,
    pub from: String,
    pub to: String,
    pub weakens: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestStatus {
    Pending,
    Done,
    Rejected,
    /// What it was about changed while it waited.
    Void,
}

/// The reply of a change that may take two people.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Changed {
    /// `pending` or `done`.
    pub status: RequestStatus,
    pub summary: String,
    /// The request that the change waits for.
    pub request: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RequestQuery {
    /// Include those that are decided.
    #[serde(default)]
    pub all: bool,
    /// Only those with this status.
    pub status: Option<RequestStatus>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many to leave out at the start.
    pub skip: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reason {
    pub reason: Option<String>,
}
