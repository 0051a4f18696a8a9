//! What pools and quotas have to say when a job starts, and why a run still waits.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use interlock_rules::pools::{Tenancy, Urgency};
use interlock_store::pools::{PoolId, PoolTurn, Runner, RunnerToken};
use interlock_store::{Db, Job, Repo, RepoId, Run};
use serde_json::json;

use super::{Allowances, Crew};
use crate::Result;
use crate::work::{Event, Work};

const KEPT_FOR: Duration = Duration::from_secs(5);

/// An apply needs a fresh fetch. If each free slot went to a plan meanwhile, a busy pool would never start it.
#[derive(Default)]
pub(crate) struct KeptSlots(Mutex<HashMap<RepoId, Kept>>);

struct Kept {
    since: Instant,
    after_fetch: Option<DateTime<Utc>>,
}

impl KeptSlots {
    /// Whether to wait for the repository's next fetch. One that hangs or fails costs the others a few seconds once.
    pub fn keeps(&self, repo: &Repo) -> bool {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let anew = || Kept { since: Instant::now(), after_fetch: repo.fetched_at };
        let kept = all.entry(repo.id.clone()).or_insert_with(anew);
        if kept.after_fetch != repo.fetched_at {
            *kept = anew();
        }
        repo.error.is_none() && kept.since.elapsed() < KEPT_FOR
    }
}

impl Work<'_> {
    /// Checks in the claim's transaction all that the search relied on.
    pub(crate) async fn may_run_on(&self, runner: &Runner, run: &Run) -> Result<bool> {
        let token = self.find(&runner.token_id).await?.filter(|token| token.revoked_at.is_none());
        Ok(token.is_some_and(|token| token.tenancy().serves(&run.org_id))
            && pool_for(self, run).await? == runner.pool_id
            && Allowances::load(self).await?.admit(&run.org_id, Urgency::of(*run.status, *run.kind)).is_ok())
    }

    /// Notes who has the job, and that its organization has had its turn.
    pub(crate) async fn hand_to(&mut self, runner: &Runner, job: &mut Job, urgency: Urgency) -> Result<()> {
        (job.runner_id, job.token_id) = (Some(runner.id.clone()), Some(runner.token_id.clone()));
        job.work_root.clone_from(&runner.work_root);
        self.update(&*job).await?;

        let token = self.get(&runner.token_id).await?;
        if token.tenancy() == Tenancy::FirstComer {
            let details = json!({"runner": runner.name, "pool": self.get(&runner.pool_id).await?.name});
            self.update(&RunnerToken { bound_to: Some(job.org_id.clone()), ..token }).await?;
            self.record(Event::new("runner.bound", details)).await?;
        }

        let turns = self.turns(&runner.pool_id).await?;
        let turn = PoolTurn {
            pool_id: runner.pool_id.clone(),
            org_id: job.org_id.clone(),
            number: turns.iter().map(|turn| turn.number).max().unwrap_or(0) + 1,
            was_apply: urgency == Urgency::Apply,
        };
        let had_one = turns.iter().any(|earlier| earlier.org_id == job.org_id);
        Ok(if had_one { self.update(&turn).await } else { self.insert(&turn).await }?)
    }
}

/// Why a run that nothing in its workspace holds up has not started, and whether that takes a person.
pub(crate) async fn wait_for_runner(db: &Db<'_>, run: &Run) -> Result<(String, bool)> {
    let urgency = Urgency::of(*run.status, *run.kind);
    if let Err(shortage) = Allowances::load(db).await?.admit(&run.org_id, urgency) {
        return Ok((format!("It waits for quota. {shortage}"), shortage.needs_a_person()));
    }
    let pool = db.get(&pool_for(db, run).await?).await?;
    let crew = Crew::load(db, &pool.id).await?;
    let cause = if crew.online_for(&run.org_id).next().is_some() {
        match urgency {
            Urgency::Apply => "It starts when one is free, once the branch has been checked again.",
            Urgency::Plan | Urgency::Preview => "It starts when one is free and its turn has come.",
            Urgency::Check => "Drift checks go last, and only a few run at once.",
        }
    } else if crew.online().next().is_some() {
        "Those that are online have no sandbox, so they serve only the organization that they first worked for. Add a runner, or move the workspace to a pool of its organization."
    } else if pool.org_id.is_some() {
        "None is online. Start one with `interlock runner`."
    } else {
        "None is online. Ask an administrator of the installation to start one."
    };
    Ok((format!("It waits for a runner of the pool {}. {cause}", pool.name), false))
}

async fn pool_for(db: &Db<'_>, run: &Run) -> Result<PoolId> {
    let [plans, applies] = db.pools_of(&run.workspace_id).await?;
    Ok(if Urgency::of(*run.status, *run.kind) == Urgency::Apply { applies } else { plans })
}
