//! Notifications by chat, email and webhook.

use chrono::{DateTime, Utc};
pub use interlock_rules::notifications::{ChannelKind, Notification, NotificationEvent, NotificationType};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// It has no `Debug`, since the address is a secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChannel {
    pub name: String,
    pub kind: ChannelKind,
    /// For all kinds but email. It is never shown again.
    pub url: Option<String>,
    /// For email.
    pub recipients: Option<Vec<String>>,
    /// Without it, all of them.
    pub events: Option<Vec<NotificationEvent>>,
    /// Only workspaces with any of these. Without any, the whole organization.
    pub labels: Option<Vec<String>>,
    /// Four hours without it, and never with 0.
    pub remind_every_seconds: Option<u32>,
}

/// What is left out stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChannelChange {
    /// For a signed webhook, this also makes a new secret.
    pub url: Option<String>,
    pub recipients: Option<Vec<String>>,
    pub events: Option<Vec<NotificationEvent>>,
    pub labels: Option<Vec<String>>,
    pub remind_every_seconds: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NotificationChannel {
    pub name: String,
    pub kind: ChannelKind,
    /// The scheme, host and port of its address, or its recipients.
    pub target: String,
    pub events: Vec<NotificationEvent>,
    pub labels: Vec<String>,
    /// Those of its labels that no workspace has, as after a slip in typing one.
    pub unused_labels: Vec<String>,
    pub remind_every_seconds: u32,
    /// The newest message that was tried.
    pub last_delivery: Option<Delivery>,
    pub created_at: DateTime<Utc>,
    /// Signs a webhook's deliveries. It is given once, when its address is set.
    pub secret: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = NotificationDelivery)]
pub struct Delivery {
    /// Also its `webhook-id`, and the first part of its `Message-ID`.
    pub id: String,
    pub status: DeliveryStatus,
    pub attempts: i32,
    /// Why the last attempt failed, or whom a delivered email did not reach.
    pub error: Option<String>,
    pub attempted_at: Option<DateTime<Utc>>,
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub message: Notification,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = NotificationDeliveryStatus)]
pub enum DeliveryStatus {
    Waiting,
    Retrying,
    Delivered,
    /// It is not tried again.
    Failed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct DeliveryQuery {
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many to leave out at the start.
    pub skip: Option<usize>,
}

/// The words for how often a channel reminds.
pub const NEVER: &str = "never";
