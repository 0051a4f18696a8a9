//! Cancelling a run, and killing an engine that will not stop.

use interlock_protocol::api::RunDetail;
use interlock_protocol::runner::Instruction;
use interlock_rules::access::Permission;
use interlock_rules::run::RunEvent;
use interlock_store::{Db, Job, Run, Word, Workspace};
use serde_json::json;

use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

impl Control {
    /// An apply gets one interrupt, however often this is called, and ends once its state is saved.
    pub async fn run_cancel(&self, actor: &Actor, id: &str) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Operate).await?;
        match applying_job(&work, &run).await? {
            Some(job) => work.instruct(&workspace, &mut run, job, Instruction::Interrupt).await?,
            None => {
                work.end(&workspace, &mut run, RunEvent::Cancel, Some(format!("{} cancelled it.", actor.name())))
                    .await?
            }
        }
        work.commit().await?;
        self.run(actor, id).await
    }

    /// Loses whatever the engine has not saved, so the run ends interrupted and holds the workspace.
    pub async fn run_kill(&self, actor: &Actor, id: &str) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Operate).await?;
        let job = applying_job(&work, &run).await?.filter(|job| *job.instruction >= Instruction::Interrupt);
        let job = job.ok_or_else(|| {
            Error::Conflict(format!(
                "Only an apply that was cancelled and has not stopped can be killed. `interlock run cancel {id}` lets the engine save its state."
            ))
        })?;
        work.instruct(&workspace, &mut run, job, Instruction::Kill).await?;
        work.commit().await?;
        self.run(actor, id).await
    }
}

impl Work<'_> {
    async fn instruct(
        &mut self,
        workspace: &Workspace,
        run: &mut Run,
        job: Job,
        instruction: Instruction,
    ) -> Result<()> {
        if *job.instruction >= instruction {
            return Ok(());
        }
        self.update(&Job { instruction: Word(instruction), ..job }).await?;
        self.save_run(run).await?;
        let kind = if instruction == Instruction::Kill { "run.kill_requested" } else { "run.cancel_requested" };
        self.record(Event::new(kind, json!({})).of_run(workspace, run)).await
    }
}

async fn applying_job(db: &Db<'_>, run: &Run) -> Result<Option<Job>> {
    Ok(db.newest_job(&run.id).await?.filter(Job::is_live_apply))
}
