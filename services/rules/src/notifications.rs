//! What a channel is told, and when.

mod gathering;
mod message;

use std::collections::BTreeSet;

pub use gathering::{Batch, Gathering, Waiting};
pub use message::{Notification, NotificationCommit, NotificationItem, NotificationType};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

pub const DEFAULT_REMINDER_SECONDS: u32 = 4 * 3600;
const REMINDER_SECONDS: std::ops::RangeInclusive<u32> = 60..=7 * 24 * 3600;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChannelKind {
    Slack,
    Teams,
    Email,
    Webhook,
}

/// The gravest first, which is the order of a message's lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NotificationEvent {
    BreakGlass,
    ApplyInterrupted,
    ApplyFailed,
    SignatureNeeded,
    GuardWeakened,
    PlanFailed,
    ApprovalNeeded,
    Drift,
    Request,
}

/// What a channel has asked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routing {
    pub events: BTreeSet<NotificationEvent>,
    /// Empty for the whole organization.
    pub labels: BTreeSet<String>,
    /// Zero for no reminders.
    pub remind_every_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RoutingError {
    #[error("A channel needs at least one event. Choose some, or remove the channel.")]
    NoEvents,
    #[error("Reminders come at most each minute and at least each week. Give a time such as 4h, or `never`.")]
    Reminder,
}

impl ChannelKind {
    pub const ALL: [ChannelKind; 4] = [Self::Slack, Self::Teams, Self::Email, Self::Webhook];

    pub fn words(self) -> &'static str {
        match self {
            Self::Slack => "Slack",
            Self::Teams => "Microsoft Teams",
            Self::Email => "Email",
            Self::Webhook => "Signed webhook",
        }
    }
}

impl NotificationEvent {
    pub const ALL: [NotificationEvent; 9] = [
        Self::BreakGlass,
        Self::ApplyInterrupted,
        Self::ApplyFailed,
        Self::SignatureNeeded,
        Self::GuardWeakened,
        Self::PlanFailed,
        Self::ApprovalNeeded,
        Self::Drift,
        Self::Request,
    ];

    /// What a run that awaits approval needs next.
    pub fn of_waiting_run(unsigned_items: usize) -> NotificationEvent {
        if unsigned_items > 0 { Self::SignatureNeeded } else { Self::ApprovalNeeded }
    }

    pub fn is_reminded(self) -> bool {
        matches!(self, Self::SignatureNeeded | Self::ApprovalNeeded)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::BreakGlass => "Break-glass was opened",
            Self::ApplyInterrupted => "An apply was interrupted",
            Self::ApplyFailed => "An apply failed",
            Self::SignatureNeeded => "A signature is needed",
            Self::GuardWeakened => "A guard was weakened",
            Self::PlanFailed => "A plan failed or is blocked",
            Self::ApprovalNeeded => "An approval is needed",
            Self::Drift => "Drift was found",
            Self::Request => "A request was made",
        }
    }
}

impl Routing {
    pub fn check(&self) -> Result<(), RoutingError> {
        if self.events.is_empty() {
            return Err(RoutingError::NoEvents);
        }
        let is_in_range = self.remind_every_seconds == 0 || REMINDER_SECONDS.contains(&self.remind_every_seconds);
        if is_in_range { Ok(()) } else { Err(RoutingError::Reminder) }
    }

    /// `labels` are those of the workspace. What concerns none goes only to channels of the whole organization.
    pub fn covers(&self, labels: Option<&BTreeSet<String>>) -> bool {
        self.labels.is_empty() || labels.is_some_and(|labels| !labels.is_disjoint(&self.labels))
    }

    pub fn wants(&self, event: NotificationEvent) -> bool {
        self.events.contains(&event)
    }

    /// A waiting run is followed for either need, since signing and withdrawing turn one into the other.
    pub fn follows(&self, event: NotificationEvent) -> bool {
        self.wants(event) || (event.is_reminded() && self.events.iter().any(|wanted| wanted.is_reminded()))
    }
}

#[cfg(test)]
mod tests;
