//! One attempt at a time for each queue, on whichever server: an attempt claims its message in the database.

use std::convert::Infallible;
use std::time::Duration;

use chrono::TimeDelta;
use interlock_store::{Message, OrgId, Parcel, clock, random_hex};

use super::{Attempt, Fate, fate_of};
use crate::{Control, Result};

/// So long after its server has died, a message is sent again.
const CLAIMED_FOR: TimeDelta = TimeDelta::seconds(20);
const RENEW_EVERY: Duration = Duration::from_secs(5);

impl Control {
    pub(super) async fn attempt(&self, org: &OrgId, queue: &str) -> Result<()> {
        let Some(claimed) = self.claim_parcel(org, queue).await? else { return Ok(()) };
        let attempt = tokio::select! {
            attempt = self.send(&claimed) => attempt,
            never = self.keep_claim(&claimed) => match never {},
        };
        match &attempt {
            Attempt::Failed { error, .. } if error.is_outage() => error.log("a delivery failed"),
            Attempt::Failed { error, .. } | Attempt::Refused(error) => {
                tracing::warn!(queue, attempts = claimed.attempts, error = error.cause(), "a delivery failed");
            }
            Attempt::Delivered | Attempt::Unfinished(_) => {}
        }

        let (mut tx, now) = (self.store.begin_in(org).await?, clock::now());
        match tx.first_parcel(queue).await?.filter(|first| first.claim == claimed.claim) {
            Some(first) => {
                let parcel = Parcel { claim: None, claimed_until: None, ..first };
                let fate = fate_of(&parcel, attempt, now);
                self.settle(&mut tx, &parcel, &fate).await?;
                match fate {
                    Fate::Delivered | Fate::GivenUp { .. } => tx.finish_parcel(&parcel, now).await?,
                    Fate::Continued { at } => tx.continue_parcel(parcel, at, now).await?,
                    Fate::Retried { at, error } => {
                        tx.update(&Parcel { error: Some(error), due_at: Some(at), ..parcel }).await?;
                    }
                }
            }
            // This server was paused, and may have written something outdated over the report of another.
            None if matches!(*claimed.message, Message::PullReport { .. }) && tx.tombstone(org).await?.is_none() => {
                tx.post_once(org, queue, claimed.message.0, now).await?;
            }
            None => {}
        }
        Ok(tx.commit().await?)
    }

    async fn claim_parcel(&self, org: &OrgId, queue: &str) -> Result<Option<Parcel>> {
        let (mut tx, now) = (self.store.begin_in(org).await?, clock::now());
        let Some(due) = tx.first_parcel(queue).await?.filter(|parcel| parcel.is_due(now)) else { return Ok(None) };
        let (claim, claimed_until) = (Some(random_hex::<8>()), Some(now + CLAIMED_FOR));
        let parcel = Parcel { attempts: due.attempts.saturating_add(1), claim, claimed_until, ..due };
        tx.update(&parcel).await?;
        tx.commit().await?;
        Ok(Some(parcel))
    }

    /// A report to a slow forge takes many calls.
    async fn keep_claim(&self, claimed: &Parcel) -> Infallible {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            if let Err(error) = self.renew_claim(claimed).await {
                error.log("cannot keep the claim on a delivery");
            }
        }
    }

    async fn renew_claim(&self, claimed: &Parcel) -> Result<()> {
        let mut tx = self.store.begin_in(&claimed.org_id).await?;
        if let Some(first) = tx.first_parcel(&claimed.queue).await?.filter(|first| first.claim == claimed.claim) {
            tx.update(&Parcel { claimed_until: Some(clock::now() + CLAIMED_FOR), ..first }).await?;
        }
        Ok(tx.commit().await?)
    }
}
