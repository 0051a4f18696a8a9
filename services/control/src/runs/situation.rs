//! Where runs stand, and what one person can do about them. Many take as many statements as one.

use interlock_protocol::api::{self, Abilities};
use interlock_protocol::runner::Instruction;
use interlock_rules::access::Permission;
use interlock_rules::run::RunStatus;
use interlock_store::{Db, Job, Reservation, Run, Workspace, clock};

use super::{Placed, Signing, Wait};
use crate::freezes::{Freezes, Frosts};
use crate::{Actor, Error, Result};

pub(crate) struct Situation {
    pub wait: Wait,
    /// `None` until the run is planned.
    pub signing: Option<Signing>,
    /// The newest.
    pub job: Option<Job>,
    pub reservation: Option<Reservation>,
    pub freezes: Vec<api::Freeze>,
    pub you: Abilities,
}

impl Situation {
    pub async fn load(db: &Db<'_>, actor: &Actor, workspace: &Workspace, run: &Run) -> Result<Situation> {
        let situation = Situation::load_all(db, actor, &[(workspace, run)]).await?.pop();
        situation.ok_or_else(|| Error::internal(format!("the situation of {} was not loaded", run.id)))
    }

    /// In the order of `runs`, all of which the actor may read.
    pub async fn load_all(db: &Db<'_>, actor: &Actor, runs: &[Placed<'_>]) -> Result<Vec<Situation>> {
        // First, so that a run which is shown as settled has the forge's answer too.
        let waits = Wait::load_all(db, runs).await?;
        let (mut signings, now) = (Signing::load_all(db, runs).await?, clock::now());
        let (workspaces, ids): (Vec<_>, Vec<_>) = runs.iter().map(|&(workspace, run)| (&workspace.id, &run.id)).unzip();
        let mut jobs = db.newest_jobs_by_run(ids).await?;
        let reservations = db.reservations_by_workspace(workspaces).await?;
        let freezes = Freezes::active(db, &actor.org.id, now).await?;
        let frosts = Frosts::under(db, freezes.clone(), runs).await?;

        let mut situations = Vec::new();
        for (&(workspace, run), wait) in runs.iter().zip(waits) {
            let (signing, job) = (signings.remove(&run.id), jobs.remove(&run.id));
            let reservation = reservations.get(&workspace.id).filter(|reserved| reserved.run_id == run.id).cloned();
            let is_open = run.status.is_before_apply() && run.kind.can_apply();
            let restrains = is_open && actor.standing(Some(&workspace.id)).allows(Permission::Restrain);
            let you = abilities(actor, workspace, run, signing.as_ref(), job.as_ref());
            let you = Abilities {
                reserve: restrains && reservation.is_none(),
                unreserve: restrains && reservation.is_some(),
                pass_freeze: you.break_glass && frosts.of(workspace, run).stops(),
                ..you
            };
            let freezes = if is_open { freezes.views(actor, workspace) } else { Vec::new() };
            situations.push(Situation { wait, signing, job, reservation, freezes, you });
        }
        Ok(situations)
    }
}

fn abilities(
    actor: &Actor,
    workspace: &Workspace,
    run: &Run,
    signing: Option<&Signing>,
    job: Option<&Job>,
) -> Abilities {
    let (standing, status) = (actor.standing(Some(&workspace.id)), *run.status);
    let (decides, operates) = (standing.allows(Permission::Decide), standing.allows(Permission::Operate));
    let awaited = signing.filter(|_| status == RunStatus::AwaitingApproval);
    let cannot_sign = awaited.and_then(|signing| match standing.check(Permission::Decide) {
        Ok(()) => signing.may_sign(actor.name()).err().map(|refusal| refusal.to_string()),
        Err(denial) => Some(denial.to_string()),
    });
    let instruction = job.filter(|job| job.is_live_apply()).map(|job| *job.instruction);
    Abilities {
        sign: awaited.is_some() && cannot_sign.is_none(),
        cannot_sign,
        approve: decides && awaited.is_some(),
        reject: decides && matches!(status, RunStatus::AwaitingApproval | RunStatus::Approved),
        cancel: operates && (status.is_before_apply() || instruction == Some(Instruction::Continue)),
        kill: operates && instruction == Some(Instruction::Interrupt),
        plan_again: operates && status.has_ended() && workspace.live_name.is_some(),
        break_glass: decides
            && status.is_before_apply()
            && signing.is_some_and(|signing| signing.glass.open_for(actor.name()).is_some()),
        ..Abilities::default()
    }
}
