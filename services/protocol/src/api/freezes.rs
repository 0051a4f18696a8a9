//! Freezes and reservations.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::FreezeStatus;

/// Names a workspace or a label, not both.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFreeze {
    pub workspace: Option<String>,
    pub label: Option<String>,
    pub reason: String,
    /// Now unless given.
    pub from: Option<DateTime<Utc>>,
    pub until: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Freeze {
    pub id: String,
    pub workspace: Option<String>,
    pub label: Option<String>,
    pub reason: String,
    pub set_by: String,
    pub from: DateTime<Utc>,
    pub until: DateTime<Utc>,
    pub status: FreezeStatus,
    pub lifted_by: Option<String>,
    /// The caller can lift it, or ask for that.
    pub may_lift: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReservation {
    pub reason: String,
    pub until: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reservation {
    pub run: String,
    pub reason: String,
    pub reserved_by: String,
    pub until: DateTime<Utc>,
    /// The newest commit that was merged meanwhile. It is planned afterwards.
    pub waiting_commit: Option<String>,
}
