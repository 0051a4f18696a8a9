//! Why a run that nothing in its workspace holds up has not started.

use std::collections::HashMap;

use interlock_rules::pools::Urgency;
use interlock_store::lists::ByWorkspace;
use interlock_store::pools::{Allowance, PoolId};
use interlock_store::{Db, Records, Run};

use super::Crew;
use super::dispatch::pool_among;
use crate::runs::Wait;
use crate::{Error, Result};

/// The quota and the runners that some runs of one organization depend on.
pub(crate) struct Prospects {
    allowance: Allowance,
    placements: ByWorkspace<[PoolId; 2]>,
    pools: Records<PoolId>,
    crews: HashMap<PoolId, Crew>,
}

impl Prospects {
    pub async fn load(db: &Db<'_>, runs: &[&Run]) -> Result<Prospects> {
        let (allowance, jobs) = match runs.first() {
            Some(run) => (db.allowance(&run.org_id).await?, db.active_jobs().await?),
            None => Default::default(),
        };
        let placements = db.pools_by_workspace(runs.iter().map(|run| &run.workspace_id).collect()).await?;
        let mut ids: Vec<&PoolId> = placements.values().flatten().collect();
        ids.sort_unstable();
        ids.dedup();
        let pools = db.find_all(ids.clone()).await?;
        let (runners, tokens) = (db.runners_in(ids.clone()).await?, db.runner_tokens_in(ids.clone()).await?);
        let mut crews = HashMap::new();
        for id in ids {
            let of_pool = runners.iter().filter(|runner| runner.pool_id == *id).cloned().collect();
            crews.insert(id.clone(), Crew::of(of_pool, &tokens, &jobs));
        }
        Ok(Prospects { allowance, placements, pools, crews })
    }

    pub fn wait(&self, run: &Run) -> Result<Wait> {
        let urgency = Urgency::of(*run.status, *run.kind);
        if let Err(shortage) = self.allowance.admit(urgency) {
            let reason = format!("It waits for quota. {shortage}");
            return Ok(Wait { reason: Some(reason), settled: shortage.needs_a_person() });
        }
        let unloaded = || Error::internal(format!("the pool of {} was not loaded", run.id));
        let placement = self.placements.get(&run.workspace_id).ok_or_else(unloaded)?;
        let pool = self.pools.get(&pool_among(placement.clone(), run))?;
        let crew = self.crews.get(&pool.id).ok_or_else(unloaded)?;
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
        Ok(Wait { reason: Some(format!("It waits for a runner of the pool {}. {cause}", pool.name)), settled: false })
    }
}
