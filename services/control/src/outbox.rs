//! Delivers the messages that must reach another service: at least once, and in the order of their queue.
//!
//! An operation posts a [`Message`] in its own transaction, with `Tx::post`. A new kind of message needs an arm in
//! `send`, which says how the [`Attempt`] went, and one in `settle`, which remembers its [`Fate`].

mod claims;

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use interlock_store::{Message, OrgId, Parcel, Signal, Tx, clock};
use tokio::task::JoinHandle;

use crate::{Control, Error, Result};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Every audit event is a reason to look.
const LEAST_PAUSE: Duration = Duration::from_millis(50);
const MOST_PER_LOOK: i64 = 512;
const AT_ONCE: usize = 32;
const LONGEST_PAUSE_SECONDS: i64 = 300;
/// After this long, a message that still fails makes way for those behind it.
const PATIENCE: TimeDelta = TimeDelta::hours(24);
/// The longest that a receiver's `Retry-After` is believed.
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(2);

/// One organization's messages of one kind.
type Lane = (OrgId, Discriminant<Message>);

/// What a sender says of one attempt.
pub(crate) enum Attempt {
    Delivered,
    /// Nothing failed, and more is to be sent at that time.
    Unfinished(DateTime<Utc>),
    /// It may pass. `not_before` is the time that the receiver asked for.
    Failed {
        error: Error,
        not_before: Option<DateTime<Utc>>,
    },
    /// Sending the same again would get the same answer.
    Refused(Error),
}

/// What becomes of a message after an attempt.
#[derive(Debug, PartialEq)]
pub(crate) enum Fate {
    Delivered,
    Continued { at: DateTime<Utc> },
    Retried { at: DateTime<Utc>, error: String },
    GivenUp { error: String },
}

impl From<Result<()>> for Attempt {
    fn from(result: Result<()>) -> Attempt {
        result.map_or_else(Attempt::failed, |()| Attempt::Delivered)
    }
}

impl Attempt {
    pub fn failed(error: Error) -> Attempt {
        let not_before = match error {
            Error::Throttled { retry_after_seconds, .. } => Some(after_wait(Duration::from_secs(retry_after_seconds))),
            _ => None,
        };
        Attempt::Failed { error, not_before }
    }
}

impl Control {
    /// Runs until it is dropped. The deliveries under way then still end.
    pub(crate) async fn run_outbox(&self) {
        let (mut subscription, mut under_way) = (self.store.subscribe(), HashMap::new());
        loop {
            let results = [self.feed_audit_streams().await, self.start_deliveries(&mut under_way).await];
            results.into_iter().filter_map(Result::err).for_each(|error| error.log("the outbox failed"));
            tokio::time::sleep(LEAST_PAUSE).await;
            let _ = tokio::time::timeout(LOOK_EVERY, subscription.any_of(&[Signal::Outbox])).await;
        }
    }

    async fn start_deliveries(&self, under_way: &mut HashMap<String, (Lane, JoinHandle<()>)>) -> Result<()> {
        let mut due = self.store.read().parcels_due(clock::now(), MOST_PER_LOOK).await?;
        under_way.retain(|_, (_, delivery)| !delivery.is_finished());
        due.retain(|parcel| !under_way.contains_key(&parcel.queue));
        let busy = under_way.values().map(|(lane, _)| lane.clone()).collect();
        for parcel in to_start(due, busy) {
            let (control, queue, lane) = (self.clone(), parcel.queue.clone(), lane_of(&parcel));
            // One that a shutdown cut short would be made again, although it may have arrived.
            let delivery = self.errands.spawn(async move {
                if let Err(error) = control.attempt(&parcel.org_id, &parcel.queue).await {
                    error.log(&format!("cannot record a delivery of {}", parcel.queue));
                }
            });
            under_way.insert(queue, (lane, delivery));
        }
        Ok(())
    }

    async fn send(&self, parcel: &Parcel) -> Attempt {
        match &*parcel.message {
            Message::Webhook { connection } => self.send_webhook(connection).await.unwrap_or_else(Attempt::failed),
            Message::PullReport { repo, number } => {
                self.send_report(repo, *number).await.unwrap_or_else(Attempt::failed)
            }
            Message::MergeLookups { repo } => self.send_lookups(repo).await.unwrap_or_else(Attempt::failed),
            Message::AuditEvents { first, last } => self.send_audit_events(parcel, *first, *last).await.into(),
            Message::Notification { delivery } => self.send_notification(delivery).await,
        }
    }

    async fn settle(&self, tx: &mut Tx<'_>, parcel: &Parcel, fate: &Fate) -> Result<()> {
        match &*parcel.message {
            Message::Webhook { connection } => crate::forges::settle_webhook(tx, connection, fate).await,
            Message::PullReport { .. } | Message::MergeLookups { .. } => Ok(()),
            Message::AuditEvents { last, .. } => match fate {
                Fate::Delivered => self.confirm_audit_events(tx, &parcel.queue, *last).await,
                _ => Ok(()),
            },
            Message::Notification { delivery } => self.settle_notification(tx, parcel, delivery, fate).await,
        }
    }
}

fn lane_of(parcel: &Parcel) -> Lane {
    (parcel.org_id.clone(), discriminant(&*parcel.message))
}

/// `busy` has an entry for each delivery under way. A forge that hangs can fill every place with its pull requests, so
/// a lane without a delivery always gets one.
fn to_start(mut due: Vec<Parcel>, mut busy: Vec<Lane>) -> Vec<Parcel> {
    due.retain(|parcel| {
        let lane = lane_of(parcel);
        let starts = busy.len() < AT_ONCE || !busy.contains(&lane);
        busy.extend(starts.then_some(lane));
        starts
    });
    due
}

fn fate_of(parcel: &Parcel, attempt: Attempt, now: DateTime<Utc>) -> Fate {
    // A stream of the audit log must have no gap, however long its receiver is away.
    let can_be_dropped = !matches!(*parcel.message, Message::AuditEvents { .. });
    let (error, not_before, is_hopeless) = match attempt {
        Attempt::Delivered => return Fate::Delivered,
        Attempt::Unfinished(at) => return Fate::Continued { at },
        Attempt::Failed { error, not_before } => (error, not_before, now - parcel.created_at > PATIENCE),
        Attempt::Refused(error) => (error, None, true),
    };
    if is_hopeless && can_be_dropped {
        return Fate::GivenUp { error: error.to_string() };
    }
    let at = (now + pause_after(parcel.attempts)).max(not_before.map_or(now, |at| at.min(now + LONGEST_WAIT)));
    Fate::Retried { at, error: error.to_string() }
}

/// The end of the wait that a receiver asked for, within reason.
pub(crate) fn after_wait(wait: Duration) -> DateTime<Utc> {
    clock::now() + TimeDelta::from_std(wait).unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT)
}

pub(crate) fn pause_after(attempts: i32) -> TimeDelta {
    TimeDelta::seconds((1_i64 << (attempts - 1).clamp(0, 30)).min(LONGEST_PAUSE_SECONDS))
}

#[cfg(test)]
mod tests {
    use interlock_store::{Json, RepoId};

    use super::*;

    #[test]
    fn a_message_waits_as_asked_and_only_the_audit_log_is_never_given_up() {
        let (start, error) = (DateTime::UNIX_EPOCH, || Error::Invalid("no".to_owned()));
        let fate = |message: &Message, attempt, hours| {
            let parcel = Parcel {
                queue: String::new(),
                position: 1,
                org_id: OrgId::generate(),
                message: Json(message.clone()),
                attempts: 1,
                error: None,
                due_at: None,
                claim: None,
                claimed_until: None,
                created_at: start - TimeDelta::hours(hours),
            };
            match fate_of(&parcel, attempt, start) {
                Fate::Retried { at, .. } => Some((at - start).num_seconds()),
                _ => None,
            }
        };
        let failed = |wait| Attempt::Failed { error: error(), not_before: Some(start + TimeDelta::seconds(wait)) };
        let report = Message::PullReport { repo: RepoId::generate(), number: 1 };
        assert_eq!([-5, 90, 1 << 30].map(|wait| fate(&report, failed(wait), 0)), [1, 90, 7200].map(Some));
        assert_eq!([fate(&report, failed(0), 25), fate(&report, Attempt::Refused(error()), 0)], [None, None]);
        let audit = Message::AuditEvents { first: 1, last: 1 };
        assert_eq!([fate(&audit, failed(0), 25), fate(&audit, Attempt::Refused(error()), 0)], [Some(1), Some(1)]);
    }

    #[test]
    fn p9_a_forge_that_hangs_holds_up_no_other_organization_and_no_other_kind_of_message() {
        let (ours, theirs) = (OrgId::generate(), OrgId::generate());
        let parcel = |org: &OrgId, message| Parcel {
            queue: String::new(),
            position: 1,
            org_id: org.clone(),
            message: Json(message),
            attempts: 0,
            error: None,
            due_at: None,
            claim: None,
            claimed_until: None,
            created_at: DateTime::UNIX_EPOCH,
        };
        let report = |org: &OrgId, number| parcel(org, Message::PullReport { repo: RepoId::generate(), number });
        let backlog: Vec<Parcel> = (1..=100).map(|number| report(&ours, number)).collect();
        let hanging = to_start(backlog.clone(), Vec::new());
        assert_eq!(hanging, backlog[..AT_ONCE]);

        let others = [report(&theirs, 1), parcel(&ours, Message::AuditEvents { first: 1, last: 1 })];
        let due = [&backlog[AT_ONCE..], &others[..], &[report(&theirs, 2)][..]].concat();
        assert_eq!(to_start(due, hanging.iter().map(lane_of).collect()), others);
    }

    #[test]
    fn pauses_double_up_to_five_minutes() {
        assert_eq!(
            [1, 2, 3, 9, 10, i32::MAX].map(|attempts| pause_after(attempts).num_seconds()),
            [1, 2, 4, 256, 300, 300]
        );
    }
}
