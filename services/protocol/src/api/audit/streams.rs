//! Streams, which send the audit log to another service.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// It has no `Debug`, since the address and the header may hold secrets.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAuditStream {
    pub name: String,
    pub url: String,
    /// One more header for each delivery, such as `Authorization: Bearer …`.
    pub header: Option<String>,
    /// The number of the first event to send. Without it, the stream begins with the event of its own making.
    pub from: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditStream {
    pub name: String,
    /// The scheme, host and port. The rest of an address may be a secret.
    pub target: String,
    pub status: AuditStreamStatus,
    /// The receiver has confirmed every event up to this one.
    pub delivered_through: i64,
    pub delivered_at: Option<DateTime<Utc>>,
    /// How many events wait.
    pub behind: i64,
    /// Of the delivery that is under way.
    pub attempts: i32,
    pub error: Option<String>,
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
    /// Signs the deliveries. It is given once, when the stream is made.
    pub secret: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditStreamStatus {
    UpToDate,
    Sending,
    Failing,
}
