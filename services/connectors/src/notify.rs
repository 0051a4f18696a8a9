//! Sends notifications to Slack, Microsoft Teams, mailboxes and signed webhooks.

mod chat;
mod mail;
#[cfg(test)]
mod tests;
mod text;

use chrono::{DateTime, Utc};
use interlock_rules::notifications::{ChannelKind, Notification};
pub use mail::{Encryption, MailError, Mailer};
use serde::{Deserialize, Serialize};

use crate::address::Allowed;
use crate::receiver::{Receiver, SendError};

/// The statuses that object to one message. Any other concerns the channel, which may recover or be mended.
const HOPELESS: [u16; 5] = [400, 410, 413, 415, 422];

/// It has no `Debug`, since an address lets anyone post there.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    Slack(Receiver),
    Teams(Receiver),
    Webhook(Receiver),
    Email(Vec<String>),
}

/// No message repeats more of an address than its host.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotifyError {
    #[error("That is not a web address. Give the whole address of the webhook, which begins with https://.")]
    BadUrl,
    #[error(
        "Slack answered {0}: the webhook was revoked, its channel is gone or archived, or it may not post there. Make a new one, and give this channel its address."
    )]
    SlackIsShut(u16),
    #[error(
        "Teams answered {0}. Check that the workflow is on, that anyone may trigger it, and that its address was copied whole."
    )]
    TeamsIsShut(u16),
    #[error(transparent)]
    Web(#[from] SendError),
    #[error(transparent)]
    Mail(#[from] MailError),
}

impl Destination {
    /// `key` signs the deliveries of a webhook. Chat services check no signature.
    pub fn at_url(kind: ChannelKind, url: &str, key: Vec<u8>) -> Result<Destination, NotifyError> {
        // The parser would drop a line break, and so join two pasted lines into one wrong address.
        let url = Some(url.trim()).filter(|url| !url.contains(char::is_whitespace)).ok_or(NotifyError::BadUrl)?;
        let receiver = |key| Receiver::new(url, None, key).map_err(|_| NotifyError::BadUrl);
        match kind {
            ChannelKind::Slack => receiver(Vec::new()).map(Destination::Slack),
            ChannelKind::Teams => receiver(Vec::new()).map(Destination::Teams),
            ChannelKind::Webhook => receiver(key).map(Destination::Webhook),
            ChannelKind::Email => Err(NotifyError::BadUrl),
        }
    }

    pub fn of_recipients(given: &[String]) -> Result<Destination, NotifyError> {
        Ok(Destination::Email(mail::recipients(given)?.iter().map(ToString::to_string).collect()))
    }

    /// The part that may be shown.
    pub fn target(&self) -> Result<String, NotifyError> {
        match self {
            Self::Slack(receiver) | Self::Teams(receiver) | Self::Webhook(receiver) => Ok(receiver.origin()?),
            Self::Email(recipients) => Ok(recipients.join(", ")),
        }
    }

    pub fn signing_secret(&self) -> Option<String> {
        if let Self::Webhook(receiver) = self { Some(receiver.secret()) } else { None }
    }

    /// Connects to nothing.
    pub fn check(&self, allowed: &Allowed, mailer: Option<&Mailer>) -> Result<(), NotifyError> {
        match self {
            Self::Slack(receiver) | Self::Teams(receiver) | Self::Webhook(receiver) => Ok(receiver.check(allowed)?),
            Self::Email(_) => Ok(mailer.map(drop).ok_or(MailError::NoServer)?),
        }
    }

    /// `id` is the same in every attempt. Gives a remark if the message reached only some of its recipients.
    pub fn send(
        &self,
        id: &str,
        message: &Notification,
        allowed: &Allowed,
        mailer: Option<&Mailer>,
    ) -> Result<Option<String>, NotifyError> {
        let (receiver, body) = match self {
            Self::Slack(receiver) => (receiver, chat::slack(message)),
            Self::Teams(receiver) => (receiver, chat::teams(message)),
            Self::Webhook(receiver) => (receiver, serde_json::json!(message).to_string()),
            Self::Email(recipients) => return Ok(mailer.ok_or(MailError::NoServer)?.send(id, recipients, message)?),
        };
        receiver.send(id, body, allowed).map_err(|error| self.explain(error))?;
        Ok(None)
    }

    /// A chat service has no log in which an admin could look the cause up.
    fn explain(&self, error: SendError) -> NotifyError {
        match (self, error) {
            (Self::Slack(_), SendError::Refused(status @ (403 | 404 | 410))) => NotifyError::SlackIsShut(status),
            (Self::Teams(_), SendError::Refused(status @ (401 | 403 | 404))) => NotifyError::TeamsIsShut(status),
            (_, error) => error.into(),
        }
    }
}

impl NotifyError {
    /// Sending the same again would get the same answer.
    pub fn is_hopeless(&self) -> bool {
        match self {
            NotifyError::Web(SendError::Refused(status)) => HOPELESS.contains(status),
            NotifyError::Mail(error) => error.is_hopeless(),
            _ => false,
        }
    }

    pub fn not_before(&self) -> Option<DateTime<Utc>> {
        if let NotifyError::Web(SendError::Deferred(_, time)) = self { Some(*time) } else { None }
    }
}
