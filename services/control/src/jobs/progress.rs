//! A job while it runs: its beginning, heartbeats and log.

use std::time::Duration;

use interlock_protocol::runner::{Instruction, LogBatch, Orders};
use interlock_rules::variables::Phase;
use interlock_store::pools::RunnerTokenId;
use interlock_store::{Job, JobStatus, LogChunk, RunId, Signal, Word, clock};

use super::{Assignment, JobPass, orders};
use crate::runs::log_purpose;
use crate::{Control, Error, Result};

const HEARTBEATS_PER_TIMEOUT: u32 = 4;
const LONGEST_HEARTBEAT_WAIT: Duration = Duration::from_secs(15);
/// Interlock's own runner stays far below both.
const MAX_PIECE_MIB: usize = 1;
const MAX_LOG_MIB: i64 = 256;
/// Measuring a log takes as long as the log is. A refused piece takes no position, so each later one is refused too.
const MEASURED_EVERY: i64 = 32;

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
        self.note_heartbeat(pass).await.inspect_err(|_| self.deafness.note())?;
        let is_news = |orders: &Orders| orders.instruction > heard.instruction;
        let signals = [Signal::Run(pass.seen.run.id.clone())];
        self.watch(&signals, self.heartbeat_wait(), async || self.orders(pass).await, is_news).await
    }

    pub(super) fn heartbeat_wait(&self) -> Duration {
        LONGEST_HEARTBEAT_WAIT.min(self.settings.lease_timeout / HEARTBEATS_PER_TIMEOUT)
    }

    /// It waits for no transaction. The keys of the table keep the pieces in order, and each of them once.
    pub async fn job_log(&self, pass: &JobPass, batch: LogBatch) -> Result<Orders> {
        if batch.text.len() > MAX_PIECE_MIB << 20 {
            return Err(Error::TooLarge(format!("A piece of log has at most {MAX_PIECE_MIB} MiB of text. Split it.")));
        }
        let (db, run, sequence) = (self.store.read(), &pass.seen.run.id, batch.sequence.into());
        let standing = db.job_standing(pass.job()).await?;
        if *standing.job.status != JobStatus::Reported {
            loop {
                let position = db.last_log_chunk(run).await?.map_or(1, |last| last.position + 1);
                if position % MEASURED_EVERY == 0 && db.log_size(&standing.job).await? > MAX_LOG_MIB << 20 {
                    return Err(Error::TooLarge(format!("The job's log has passed {MAX_LOG_MIB} MiB. Send no more.")));
                }
                let body = pass.vault.seal_json(&log_purpose(run, position), &batch)?;
                let chunk = LogChunk { run_id: run.clone(), position, job_id: pass.job().clone(), sequence, body };
                if self.store.add_log_chunk(chunk).await? || db.log_chunk_sent(pass.job(), sequence).await?.is_some() {
                    break;
                }
            }
            self.store.signal(Signal::Log(run.clone()));
        }
        Ok(orders(&standing))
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
        if self.store.note_heartbeat(pass.job(), clock::now()).await? {
            return Ok(());
        }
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
