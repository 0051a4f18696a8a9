//! What servers do unasked. Most of it is a duty, which one of them does for all.

use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_store::clock;
use interlock_store::uses::Feature;

use crate::{Control, Result};

const SWEEP_EVERY: Duration = Duration::from_secs(1);

impl Control {
    /// Runs until it is dropped.
    pub async fn run_background(self) {
        tokio::join!(
            biased;
            self.watch_health(),
            self.on_each_server(async || self.watch_uses().await),
            self.on_each_server(async || self.record_listening().await),
            self.on_each_server(async || self.tend_refusals().await),
            self.on_each_server(async || self.tend_keys().await),
            self.on_each_server(async || self.poll_repositories().await),
            self.on_duty("sweep", async || self.sweep().await),
            self.on_duty("checkpoints", async || self.tend_audit_logs().await),
            self.on_duty("outbox", async || self.run_outbox().await),
            self.on_duty("notifications", async || self.tend_notifications().await),
            self.on_duty("escrow", async || self.tend_escrow().await),
            self.on_duty("outputs", async || self.follow_outputs().await),
            self.on_each_server(async || self.tend_pulls().await),
            self.on_duty("drift_checks", async || self.schedule_checks().await),
            self.on_duty("drift_holds", async || self.tend_drift().await),
            self.on_duty("deletions", async || self.tend_deletions().await),
            self.tend_pools(),
            self.keep_house(),
            // Last, so that its first request names every duty.
            self.keep_duties()
        );
    }

    async fn sweep(&self) {
        loop {
            tokio::time::sleep(SWEEP_EVERY.min(self.settings.lease_timeout / 8)).await;
            let now = clock::now();
            let results = [
                self.abandon_silent_jobs(now).await,
                self.expire_plans(now).await,
                if self.uses(Feature::Reservations) { self.end_due_reservations(now).await } else { Ok(()) },
            ];
            results.into_iter().filter_map(Result::err).for_each(|error| error.log("sweep failed"));
        }
    }

    async fn expire_plans(&self, now: DateTime<Utc>) -> Result<()> {
        for run in self.store.read().runs_expired_by(now).await? {
            let mut work = self.system_work(&run.org_id, "sweep").await?;
            let workspace = work.get(&run.workspace_id).await?;
            work.retire_stale_plan(&workspace).await?;
            work.commit().await?;
        }
        Ok(())
    }
}
