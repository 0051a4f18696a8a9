//! Queues the plans of readers when the outputs that they read have changed.

use std::time::Duration;

use interlock_store::uses::Feature;
use interlock_store::{Share, Signal};

use crate::runs::RunOrder;
use crate::{Control, Error, Result};

/// Covers a state that two people replaced, which sends no signal, and a comparison that failed.
const LOOK_AGAIN: Duration = Duration::from_secs(5);
/// A busy installation signals all the time.
const LEAST_PAUSE: Duration = Duration::from_millis(250);

impl Control {
    /// Runs until it is dropped.
    pub(crate) async fn follow_outputs(&self) {
        let mut subscription = self.store.subscribe();
        loop {
            self.until_used(Feature::SharedOutputs).await;
            let shares = self.store.read().shares_to_compare().await.map_err(Error::from);
            for share in shares.inspect_err(|error| error.log("cannot list shared outputs")).unwrap_or_default() {
                if let Err(error) = self.compare_outputs(&share).await {
                    error.log(&format!("cannot compare the outputs of {}", share.workspace_id));
                }
            }
            tokio::time::sleep(LEAST_PAUSE).await;
            let _ = tokio::time::timeout(LOOK_AGAIN, subscription.any_of(&[Signal::Settled, Signal::Queue])).await;
        }
    }

    async fn compare_outputs(&self, seen: &Share) -> Result<()> {
        let db = self.store.read();
        let (source, reader) = (db.get(&seen.workspace_id).await?, db.get(&seen.reader_id).await?);
        let digest = self.outputs_digest(&source).await?;
        let code = match &reader.head {
            Some(head) if digest != seen.seen_outputs => Some(self.source(&reader, head).await?),
            _ => None,
        };

        let mut work = self.system_work(&seen.org_id, "outputs").await?;
        let (now, share) = (work.get(&reader.id).await?, work.share(&source.id, &reader.id).await?);
        let is_as_seen = (&now.head, now.settings_version) == (&reader.head, reader.settings_version)
            && work.get(&source.id).await?.state_id == source.state_id
            && work.lease(&source.id).await?.is_none();
        // Another server may have compared them meanwhile.
        let share = share.filter(|share| share.seen_state == seen.seen_state);
        let Some(share) = share.filter(|share| share.queues_plans && is_as_seen) else { return Ok(()) };
        work.update(&Share { seen_state: source.state_id, seen_outputs: digest, ..share }).await?;
        if let Some(code) = code {
            work.queue_source(&now, RunOrder::tracked(format!("the outputs of {} changed", source.name)), code).await?;
        }
        work.commit().await
    }
}
