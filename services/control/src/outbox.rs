//! Delivers the messages that must reach another service: at least once, and in the order of their queue.
//!
//! An operation posts a [`Message`] in its own transaction, with `Tx::post`. A new kind of message needs an arm in
//! `send`, and one in `confirm` if its delivery is to be remembered. A message is tried until it is confirmed or its
//! queue is emptied.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use interlock_connectors::receiver::TIME_LIMIT;
use interlock_store::{Message, Parcel, Signal, Tx};
use tokio::task::JoinHandle;

use crate::{Control, Result};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const AT_ONCE: usize = 32;
const LONGEST_PAUSE_SECONDS: i64 = 300;

impl Control {
    pub(crate) async fn run_outbox(&self) {
        let (mut subscription, mut under_way) = (self.store.subscribe(), HashMap::new());
        loop {
            for result in [self.feed_audit_streams().await, self.start_deliveries(&mut under_way).await] {
                if let Err(error) = result {
                    tracing::error!(error = error.cause(), "the outbox failed");
                }
            }
            let _ = tokio::time::timeout(LOOK_EVERY, subscription.any_of(&[Signal::Outbox])).await;
        }
    }

    /// A receiver that hangs keeps one delivery, and delays no other.
    async fn start_deliveries(&self, under_way: &mut HashMap<String, JoinHandle<()>>) -> Result<()> {
        under_way.retain(|_, delivery| !delivery.is_finished());
        for due in self.store.read().parcels_due(Utc::now(), (AT_ONCE - under_way.len()) as u64).await? {
            let control = self.clone();
            under_way.entry(due.queue.clone()).or_insert_with(|| {
                tokio::spawn(async move {
                    if let Err(error) = control.attempt(&due.queue).await {
                        tracing::error!(queue = due.queue, error = error.cause(), "cannot record a delivery");
                    }
                })
            });
        }
        Ok(())
    }

    async fn attempt(&self, queue: &str) -> Result<()> {
        let Some(parcel) = self.claim_parcel(queue).await? else { return Ok(()) };
        let sent = self.send(&parcel).await;
        let mut tx = self.store.begin().await?;
        if tx.first_parcel(queue).await?.is_none_or(|first| first.created_at != parcel.created_at) {
            return Ok(());
        }
        match sent {
            Ok(()) => {
                self.confirm(&mut tx, &parcel).await?;
                tx.finish_parcel(&parcel, Utc::now()).await?;
            }
            Err(error) => {
                tracing::warn!(queue, attempts = parcel.attempts, error = error.cause(), "a delivery failed");
                let due_at = Some(Utc::now() + pause_after(parcel.attempts));
                tx.update(&Parcel { error: Some(error.to_string()), due_at, ..parcel }).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Puts the next attempt beyond the end of this one. If the server dies meanwhile, that one takes place.
    async fn claim_parcel(&self, queue: &str) -> Result<Option<Parcel>> {
        let (mut tx, now) = (self.store.begin().await?, Utc::now());
        let Some(mut parcel) = tx.first_parcel(queue).await?.filter(|parcel| parcel.due_at.is_some_and(|at| at <= now))
        else {
            return Ok(None);
        };
        (parcel.attempts, parcel.due_at) = (parcel.attempts.saturating_add(1), Some(now + 2 * TIME_LIMIT));
        tx.update(&parcel).await?;
        tx.commit().await?;
        Ok(Some(parcel))
    }

    async fn send(&self, parcel: &Parcel) -> Result<()> {
        match *parcel.message {
            Message::AuditEvents { first, last } => self.send_audit_events(parcel, first, last).await,
        }
    }

    async fn confirm(&self, tx: &mut Tx<'_>, parcel: &Parcel) -> Result<()> {
        match *parcel.message {
            Message::AuditEvents { last, .. } => self.confirm_audit_events(tx, &parcel.queue, last).await,
        }
    }
}

pub(crate) fn pause_after(attempts: i32) -> TimeDelta {
    TimeDelta::seconds((1_i64 << (attempts - 1).clamp(0, 30)).min(LONGEST_PAUSE_SECONDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_five_minutes() {
        assert_eq!(
            [1, 2, 3, 9, 10, i32::MAX].map(|attempts| pause_after(attempts).num_seconds()),
            [1, 2, 4, 256, 300, 300]
        );
    }
}
