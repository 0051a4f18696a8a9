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
    pub reason: Option<String>,
    pub requested_by: String,
    pub decided_by: Option<String>,
    /// Nobody else was able to approve.
    pub acted_alone: bool,
    /// Why it is void.
    pub note: Option<String>,
    /// Why the caller cannot confirm it. Null if they can, or if it is no longer pending.
    pub cannot_confirm: Option<String>,
    pub may_reject: bool,
    pub created_at: DateTime<Utc>,
    pub decided_at: Option<DateTime<Utc>>,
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
pub struct RequestQuery {
    pub status: Option<RequestStatus>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reason {
    pub reason: Option<String>,
}
