//! Notifications by chat, email and webhook.
//!
//! No operation sends one. `reading` follows the audit log and makes a notice for each channel that an event is for,
//! so none is lost and none can fail a run. `gathering` turns notices that belong together into one message, whose
//! lines come from `wording`, and `delivering` sends it through the outbox.

mod channels;
mod delivering;
mod gathering;
mod reading;
mod wording;

use std::collections::BTreeMap;
use std::time::Duration;

use interlock_connectors::notify::NotifyError;
pub use interlock_connectors::notify::{Encryption, Mailer};
use interlock_store::OrgId;
use interlock_store::clock;
use interlock_store::notifications::channel::Backlog;
use interlock_store::uses::Feature;

use crate::{Control, Error, Result};

const LOOK_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub mailer: Option<Mailer>,
    /// The longest that a message waits for the other runs of its commit.
    pub gather_for: Duration,
}

impl Control {
    pub(crate) async fn tend_notifications(&self) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            self.until_used(Feature::Notifications).await;
            report(self.look_for_news().await);
        }
    }

    /// A fault in one organization or channel keeps nothing from the others.
    async fn look_for_news(&self) -> Result<()> {
        let mut by_org: BTreeMap<OrgId, Vec<Backlog>> = BTreeMap::new();
        for backlog in self.store.read().channel_backlogs(&reading::KINDS).await? {
            by_org.entry(backlog.channel.org_id.clone()).or_default().push(backlog);
        }
        for (org, backlogs) in by_org {
            if backlogs.iter().any(reading::is_worth_reading) {
                let read_through = backlogs.iter().map(|backlog| backlog.channel.read_through).min();
                report(self.read_log(&org, read_through.unwrap_or_default()).await);
            }
            for Backlog { channel, has_unread_news, has_untold_notices, first_told_at, .. } in backlogs {
                if has_unread_news || has_untold_notices {
                    report(self.tell_what_is_due(&channel, clock::now()).await);
                }
                let told_by = channel.routing.reminds_of_what_was_told_by(clock::now());
                if first_told_at.zip(told_by).is_some_and(|(first, told_by)| first <= told_by) {
                    report(self.remind(&channel, clock::now()).await);
                }
            }
        }
        Ok(())
    }
}

fn report(result: Result<()>) {
    if let Err(error) = result {
        error.log("cannot prepare notifications");
    }
}

impl From<NotifyError> for Error {
    fn from(error: NotifyError) -> Error {
        match error {
            NotifyError::Web(error) => error.into(),
            other => Error::Invalid(other.to_string()),
        }
    }
}
