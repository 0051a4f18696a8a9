//! What pools and quotas have to say when a job starts.

use interlock_rules::pools::{Tenancy, Turn, Urgency};
use interlock_store::pools::{PoolId, Runner, RunnerToken, RunnerTokenId};
use interlock_store::{Db, Job, Locked, Run, Signal, Tx};
use serde_json::json;

use crate::Result;
use crate::work::{Event, Work};

impl Work<'_> {
    /// Says that a run of the organization may now be able to start. The commit offers it to the runners.
    pub(crate) fn signal_progress(&mut self) {
        let progress = Signal::Progress(self.org.id.clone());
        self.signal(progress);
    }

    /// Those to which the commit makes an offer.
    pub(crate) async fn pools_to_wake(&self) -> Result<Vec<PoolId>> {
        let has_progress = self.will_signal(&Signal::Progress(self.org.id.clone()));
        Ok(if has_progress { self.awaited_pools(&self.org.id).await? } else { Vec::new() })
    }

    /// Checks in the claim's transaction all that the search relied on, and gives the runner's token if it holds.
    pub(crate) async fn admit(&self, runner: &Runner, run: &Run, turn: Option<Turn>) -> Result<Option<RunnerToken>> {
        let mut token = self.find(&runner.token_id).await?;
        if token.as_ref().is_some_and(|token| token.tenancy(runner) == Tenancy::FirstComer) {
            lock_token(self, &runner.token_id).await?;
            token = self.find(&runner.token_id).await?;
        }
        let urgency = Urgency::of(*run.status, *run.kind);
        if urgency == Urgency::Check {
            self.lock(Locked::DriftChecks).await?;
        }
        let holds = pool_for(self, run).await? == runner.pool_id
            && self.allowance(&run.org_id).await?.admit(urgency).is_ok()
            && (turn.is_none() || turn == Some(self.last_turn(&runner.pool_id, &run.org_id).await?))
            && (urgency != Urgency::Check || self.control.has_room_for_check(self).await?);
        Ok(token.filter(|token| holds && token.revoked_at.is_none() && token.tenancy(runner).serves(&run.org_id)))
    }

    /// Notes that the job's organization has had its turn. `token` is from [`Work::admit`].
    pub(crate) async fn hand_to(
        &mut self,
        runner: &Runner,
        token: RunnerToken,
        job: &Job,
        urgency: Urgency,
    ) -> Result<()> {
        if token.tenancy(runner) == Tenancy::FirstComer {
            let details = json!({"runner": runner.name, "pool": self.get(&runner.pool_id).await?.name});
            self.update(&RunnerToken { bound_to: Some(job.org_id.clone()), ..token }).await?;
            self.record(Event::new("runner.bound", details)).await?;
        }
        Ok(self.take_turn(&runner.pool_id, &job.org_id, urgency == Urgency::Apply).await?)
    }
}

/// A shared pool's token is read and changed by the transactions of all organizations.
pub(super) async fn lock_token(tx: &Tx<'_>, token: &RunnerTokenId) -> Result<()> {
    Ok(tx.lock(Locked::RunnerToken(token)).await?)
}

async fn pool_for(db: &Db<'_>, run: &Run) -> Result<PoolId> {
    Ok(pool_among(db.pools_of(&run.workspace_id).await?, run))
}

pub(super) fn pool_among([plans, applies]: [PoolId; 2], run: &Run) -> PoolId {
    if Urgency::of(*run.status, *run.kind) == Urgency::Apply { applies } else { plans }
}
