//! Showing pools and the queue. An organization learns nothing of another's jobs, not even how many there are.

use std::collections::HashMap;

use interlock_protocol::api::pools::{self as api, PoolRunner, Queue, QueueEntry};
use interlock_protocol::runner::Confinement;
use interlock_rules::access::Permission;
use interlock_rules::pools::{RunnerStatus, Tenancy, Urgency};
use interlock_store::pools::{Pool, PoolId, Runner, RunnerToken};
use interlock_store::{Db, Job, Org, Run, Workspace};

use super::presence::Hand;
use super::{Crew, Keeper, tokens};
use crate::runs::Wait;
use crate::{Actor, Control, Result};

const WAITING_SHOWN: usize = 50;

/// What is loaded once, however many pools are shown.
struct Activity {
    waiting: HashMap<PoolId, i64>,
    runners: Vec<Runner>,
    tokens: Vec<RunnerToken>,
    jobs: Vec<Job>,
    /// Only the installation's administrators learn their names.
    orgs: Vec<Org>,
}

impl Control {
    pub async fn pools(&self, keeper: Keeper<'_>) -> Result<Vec<api::Pool>> {
        let db = self.store.read();
        let pools = db.pools(keeper.org()).await?;
        let activity = Activity::load(&db, keeper, &pools).await?;
        Ok(pools.into_iter().map(|pool| view(&activity, keeper, pool)).collect())
    }

    pub async fn pool(&self, keeper: Keeper<'_>, name: &str) -> Result<api::Pool> {
        let db = self.store.read();
        let pool = keeper.pool(&db, name).await?;
        let activity = Activity::load(&db, keeper, std::slice::from_ref(&pool)).await?;
        Ok(view(&activity, keeper, pool))
    }

    pub async fn queue(&self, actor: &Actor) -> Result<Queue> {
        let db = self.store.read();
        let pools: HashMap<_, _> =
            db.pools(Some(&actor.org.id)).await?.into_iter().map(|pool| (pool.id, pool.name)).collect();
        let (mut jobs, mut queued) = (db.active_jobs().await?, db.queued(&actor.org.id).await?);
        jobs.retain(|job| may_know(Keeper::Org(actor), job));
        queued.retain(|run| actor.sees(&run.workspace_id));
        queued.sort_by_key(|run| Urgency::of(*run.status, *run.kind));
        let shown = &queued[..queued.len().min(WAITING_SHOWN)];
        let (runs, workspaces): (Vec<_>, Vec<_>) = jobs
            .iter()
            .map(|job| (&job.run_id, &job.workspace_id))
            .chain(shown.iter().map(|run| (&run.id, &run.workspace_id)))
            .unzip();
        let (runs, workspaces) = (db.find_all(runs).await?, db.find_all(workspaces).await?);
        let runners = db.find_all(jobs.iter().flat_map(|job| &job.runner_id).collect()).await?;

        let (mut running, mut waiting) = (Vec::new(), Vec::new());
        for job in jobs {
            let runner = job.runner_id.as_ref().and_then(|id| runners.find(id));
            running.push(QueueEntry {
                pool: runner.and_then(|runner| pools.get(&runner.pool_id).cloned()),
                runner: Some(job.runner),
                since: job.created_at,
                ..entry(workspaces.get(&job.workspace_id)?, runs.get(&job.run_id)?)
            });
        }
        let (mut placed, mut pools_of_placed) = (Vec::new(), Vec::new());
        for queued in shown {
            let Some(run) = runs.find(&queued.id) else { continue };
            placed.push((workspaces.get(&run.workspace_id)?, run));
            pools_of_placed.push(pools.get(&queued.pool_id).cloned());
        }
        let waits = Wait::load_all(&db, &placed).await?;
        for (((workspace, run), pool), wait) in placed.into_iter().zip(pools_of_placed).zip(waits) {
            waiting.push(QueueEntry { pool, waiting: wait.reason, ..entry(workspace, run) });
        }
        Ok(Queue { running, waiting, total_waiting: queued.len() })
    }
}

impl Activity {
    async fn load(db: &Db<'_>, keeper: Keeper<'_>, pools: &[Pool]) -> Result<Activity> {
        let (mut waiting, mut orgs) = (HashMap::<PoolId, i64>::new(), Vec::new());
        match keeper {
            Keeper::Org(actor) => {
                for run in db.queued(&actor.org.id).await? {
                    *waiting.entry(run.pool_id).or_default() += i64::from(actor.sees(&run.workspace_id));
                }
            }
            Keeper::Installation(_) => (waiting, orgs) = (db.count_waiting().await?, db.every_key_holder().await?),
        }
        let ids: Vec<&PoolId> = pools.iter().map(|pool| &pool.id).collect();
        let (runners, tokens) = (db.runners_in(ids.clone()).await?, db.runner_tokens_in(ids).await?);
        Ok(Activity { waiting, runners, tokens, jobs: db.active_jobs().await?, orgs })
    }
}

fn view(activity: &Activity, keeper: Keeper<'_>, pool: Pool) -> api::Pool {
    let manages = match keeper {
        Keeper::Org(actor) => pool.org_id.is_some() && actor.allows(Permission::Administer),
        Keeper::Installation(_) => true,
    };
    let waiting = activity.waiting.get(&pool.id).copied().unwrap_or_default().try_into().unwrap_or(usize::MAX);
    let of_pool = activity.runners.iter().filter(|runner| runner.pool_id == pool.id).cloned().collect();
    let mut runners = Vec::new();
    for hand in Crew::of(of_pool, &activity.tokens, &activity.jobs).0 {
        let jobs = hand.jobs.iter().filter(|job| may_know(keeper, job)).count();
        // That it is still there would show that it has a job of someone else's.
        if hand.status == RunnerStatus::Draining && jobs == 0 {
            continue;
        }
        runners.push(PoolRunner {
            status: hand.status,
            confinement: *hand.runner.confinement,
            slots: hand.runner.slots,
            jobs,
            warning: warning(&activity.orgs, keeper, &hand),
            token: manages.then_some(hand.token.name),
            last_seen_at: manages.then_some(hand.runner.last_seen_at),
            name: hand.runner.name,
        });
    }
    let tokens = activity.tokens.iter().filter(|token| token.pool_id == pool.id && tokens::is_unrevoked(token));
    api::Pool {
        tokens: manages.then(|| tokens.cloned().map(tokens::view).collect()),
        shared: pool.org_id.is_none(),
        name: pool.name,
        runners,
        waiting,
    }
}

fn warning(orgs: &[Org], keeper: Keeper<'_>, hand: &Hand) -> Option<String> {
    let cause = match *hand.runner.confinement {
        Confinement::None => "It has no sandbox: a job can read whatever its runner can.",
        _ if hand.token.sealed == Some(false) && !hand.token.is_built_in() => {
            "Its token has been used without a sandbox."
        }
        _ => return None,
    };
    let served = match (hand.token.tenancy(&hand.runner), keeper) {
        (Tenancy::Everyone, _) => return Some(cause.to_owned()),
        (Tenancy::FirstComer, _) => "the organization whose job it takes first".to_owned(),
        (Tenancy::Only(org), Keeper::Org(actor)) if *org == actor.org.id => "this organization".to_owned(),
        (Tenancy::Only(_), Keeper::Org(_)) => "another organization".to_owned(),
        (Tenancy::Only(org), Keeper::Installation(_)) => {
            let known = orgs.iter().find(|known| known.id == *org);
            known.map_or("an organization that has been deleted", |org| &org.name).to_owned()
        }
    };
    Some(format!("{cause} It serves only {served}."))
}

fn may_know(keeper: Keeper<'_>, job: &Job) -> bool {
    match keeper {
        Keeper::Org(actor) => actor.sees_record(&job.org_id, &job.workspace_id),
        Keeper::Installation(_) => true,
    }
}

fn entry(workspace: &Workspace, run: &Run) -> QueueEntry {
    QueueEntry {
        run: run.id.to_string(),
        workspace: workspace.name.clone(),
        number: run.number,
        job: Urgency::of(*run.status, *run.kind),
        pool: None,
        runner: None,
        waiting: None,
        since: run.updated_at,
    }
}
