//! One message, before a service's own form is given to it. As JSON it is the body of a signed webhook.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::NotificationEvent;

const FORMAT_VERSION: u32 = 1;
const MAX_ITEMS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Notification {
    pub format_version: u32,
    #[serde(rename = "type")]
    pub kind: NotificationType,
    pub org: String,
    pub title: String,
    /// The page that shows all of it.
    pub url: String,
    /// If the message is about the runs of one commit.
    pub commit: Option<NotificationCommit>,
    /// Those of all items, the gravest first.
    pub events: BTreeSet<NotificationEvent>,
    pub items: Vec<NotificationItem>,
    /// How many items did not fit.
    pub omitted: usize,
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum NotificationType {
    #[serde(rename = "notification.news")]
    News,
    #[serde(rename = "notification.reminder")]
    Reminder,
    #[serde(rename = "notification.test")]
    Test,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NotificationCommit {
    pub id: String,
    pub subject: String,
    pub author: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NotificationItem {
    pub event: NotificationEvent,
    pub workspace: Option<String>,
    /// The id of the run, drift record, request or break-glass.
    pub subject: String,
    /// The resource, for a guard or drift.
    pub address: Option<String>,
    /// For people. It names things, and never holds a value or an engine's words.
    pub text: String,
    pub url: String,
    /// The number of the audit event behind it.
    pub audit_seq: i64,
}

impl Notification {
    /// The items come the gravest first among those of one event.
    pub fn new(
        kind: NotificationType,
        org: &str,
        url: String,
        mut items: Vec<NotificationItem>,
        at: DateTime<Utc>,
    ) -> Notification {
        items.sort_by_key(|item| item.event);
        let events: BTreeSet<_> = items.iter().map(|item| item.event).collect();
        let title = match kind {
            NotificationType::Test => "This is a test of Interlock's notifications".to_owned(),
            NotificationType::News => title(&events, &items),
            NotificationType::Reminder => format!("Reminder: {}", lower_first(&title(&events, &items))),
        };
        let url = match items.split_first() {
            Some((first, rest)) if rest.iter().all(|item| item.url == first.url) => first.url.clone(),
            _ => url,
        };
        let omitted = items.len().saturating_sub(MAX_ITEMS);
        items.truncate(MAX_ITEMS);
        let org = org.to_owned();
        Notification { format_version: FORMAT_VERSION, kind, org, title, url, commit: None, events, items, omitted, at }
    }
}

/// Such as `A signature is needed in 60 workspaces; a guard was weakened in db`.
fn title(events: &BTreeSet<NotificationEvent>, items: &[NotificationItem]) -> String {
    let phrase = |event: &NotificationEvent| {
        let of_event: Vec<_> = items.iter().filter(|item| item.event == *event).collect();
        let places: BTreeSet<_> = of_event.iter().map(|item| item.workspace.as_deref()).collect();
        match (event, Vec::from_iter(places).as_slice()) {
            (NotificationEvent::Request, _) if of_event.len() > 1 => format!("{} requests were made", of_event.len()),
            (_, [None]) => event.words().to_owned(),
            (_, [Some(workspace)]) => format!("{} in {workspace}", event.words()),
            (_, several) => format!("{} in {} workspaces", event.words(), several.len()),
        }
    };
    let joined = events.iter().map(phrase).reduce(|title, next| format!("{title}; {}", lower_first(&next)));
    joined.unwrap_or_default()
}

fn lower_first(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
