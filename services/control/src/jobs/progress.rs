//! A job while it runs: its beginning, heartbeats and log.

use interlock_protocol::runner::{Instruction, LogBatch, Orders};
use interlock_rules::variables::Phase;
use interlock_store::pools::RunnerTokenId;
use interlock_store::{Job, JobStatus, LogChunk, RunId, Signal, Word};

use super::{Assignment, JobPass};
use crate::runs::log_purpose;
use crate::{Control, Result};

const HEARTBEATS_PER_TIMEOUT: u32 = 4;

impl Control {
    /// Until this is recorded, the server knows that an apply has changed nothing.
    pub async fn job_begin(&self, pass: &JobPass) -> Result<Orders> {
        let (mut work, assignment) = self.job_work(pass).await?;
        let orders = assignment.orders(&work).await?;
        if orders.instruction == Instruction::Continue && *assignment.job.phase == Phase::Apply {
            work.update(&Job { begun: true, ..assignment.job }).await?;
            work.commit().await?;
        }
        Ok(orders)
    }

    /// Returns as soon as the orders differ from those last `heard`.
    pub async fn job_heartbeat(&self, pass: &JobPass, heard: Orders) -> Result<Orders> {
        // A heartbeat that the server could not note is the server's silence, not the runner's.
        self.note_heartbeat(pass).await.inspect_err(|_| self.listening.restart())?;
        let run = self.store.read().get(&pass.job).await?.run_id;
        let wait = self.settings.lease_timeout / HEARTBEATS_PER_TIMEOUT;
        let is_news = |orders: &Orders| orders.instruction > heard.instruction;
        self.watch(&[Signal::Run(run)], wait, async || self.orders(pass).await, is_news).await
    }

    pub async fn job_log(&self, pass: &JobPass, batch: LogBatch) -> Result<Orders> {
        let (mut work, assignment) = self.job_work(pass).await?;
        let (job, run) = (&assignment.job, &assignment.run.id);
        let orders = assignment.orders(&work).await?;
        if *job.status == JobStatus::Reported || work.log_chunk_sent(&job.id, batch.sequence.into()).await?.is_some() {
            return Ok(orders);
        }
        let position = work.last_log_chunk(run).await?.map_or(1, |last| last.position + 1);
        let body = work.vault().await?.seal_json(&log_purpose(run, position), &batch)?;
        work.insert(&LogChunk {
            run_id: run.clone(),
            position,
            job_id: job.id.clone(),
            sequence: batch.sequence.into(),
            body,
        })
        .await?;
        work.signal(Signal::Run(run.clone()));
        work.commit().await?;
        Ok(orders)
    }

    /// Takes back the jobs of a revoked token that have changed nothing, which would otherwise wait for their silence
    /// to be noticed. Gives the runs whose applies go on.
    pub(crate) async fn recall_jobs(&self, token: &RunnerTokenId) -> Result<Vec<RunId>> {
        let mut applying = Vec::new();
        let jobs = self.store.read().active_jobs().await?;
        for seen in jobs.into_iter().filter(|job| job.token_id.as_ref() == Some(token)) {
            let mut work = self.system_work(&seen.org_id, "dispatch").await?;
            let mut assignment = Assignment::load(&work, &seen.id).await?;
            match assignment.job {
                Job { status: Word(JobStatus::Abandoned | JobStatus::Reported), .. } => {}
                Job { begun: true, .. } => applying.push(seen.run_id),
                _ if assignment.is_planning() => {
                    work.close_job(&assignment.job, JobStatus::Abandoned).await?;
                    work.requeue(&assignment.workspace, &mut assignment.run).await?;
                }
                _ => work.abandon(assignment, "The runner's token was revoked.").await?,
            }
            work.commit().await?;
        }
        Ok(applying)
    }

    /// An apply that is heard again while it still holds the lease is alive again: it can be cancelled, and a
    /// force-unlock warns of it. Its run stays interrupted until the report.
    async fn note_heartbeat(&self, pass: &JobPass) -> Result<()> {
        let (mut work, mut assignment) = self.job_work(pass).await?;
        if *assignment.job.status == JobStatus::Reported {
            return Ok(());
        }
        if *assignment.job.status == JobStatus::Abandoned && assignment.holds_lease(&work).await? {
            assignment.job.status = Word(JobStatus::Active);
            work.save_run(&mut assignment.run).await?;
        }
        assignment.job.last_heartbeat = work.now;
        work.update(&assignment.job).await?;
        work.commit().await
    }
}
