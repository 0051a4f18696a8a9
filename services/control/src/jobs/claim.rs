//! Handing out work. Runs that are approved or queued are the queue, and applies go first.

mod gate;

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use interlock_protocol::runner::{self, Claim, Instruction, Task};
use interlock_rules::run::{RunEvent, RunStatus};
use interlock_rules::staleness;
use interlock_rules::variables::Phase;
use interlock_store::{Job, JobId, JobStatus, Json, Repo, Run, Signal, Word, Workspace};

use super::{Assignment, RunnerPass};
use crate::access::Audience;
use crate::freezes::Frost;
use crate::runs::current_inputs;
use crate::work::Work;
use crate::workspaces::Obstacles;
use crate::{Control, Error, Result, Stage};

const ENGINE_PASSWORD_LIFETIME: TimeDelta = TimeDelta::hours(1);

impl Control {
    pub async fn job_claim(&self, _: &RunnerPass, claim: Claim) -> Result<Option<runner::Job>> {
        if claim.protocol_version != runner::VERSION {
            return Err(Error::Conflict(format!(
                "The runner speaks protocol {} and the server {}. Run the same version of Interlock on both.",
                claim.protocol_version,
                runner::VERSION
            )));
        }
        let look = async || self.next_job(&claim.runner).await;
        let is_over = |job: &Option<runner::Job>| job.is_some() || !self.is_before(Stage::Draining);
        self.watch(&[Signal::Queue], Duration::from_secs(claim.wait_seconds), look, is_over).await
    }

    async fn next_job(&self, runner: &str) -> Result<Option<runner::Job>> {
        for status in [RunStatus::Approved, RunStatus::Queued] {
            for run in self.store.read().runs_in_status(status).await? {
                match self.try_to_start(&run, runner).await {
                    Ok(None) => {}
                    Ok(job) => return Ok(job),
                    // Damage does not pass.
                    Err(Error::Conflict(why)) => self.fail_unstarted(&run, why).await?,
                    // One run's fault must not hold up the others.
                    Err(error) => tracing::error!(run = %run.id, error = error.cause(), "cannot start a job"),
                }
            }
        }
        Ok(None)
    }

    async fn fail_unstarted(&self, seen: &Run, why: String) -> Result<()> {
        let mut work = self.system_work(&seen.org_id, "dispatch").await?;
        let (mut run, workspace) = (work.get(&seen.id).await?, work.get(&seen.workspace_id).await?);
        if run.status == seen.status {
            work.end(&workspace, &mut run, RunEvent::Fail, Some(why)).await?;
        }
        work.commit().await
    }

    async fn try_to_start(&self, seen: &Run, runner: &str) -> Result<Option<runner::Job>> {
        let db = self.store.read();
        let workspace = db.get(&seen.workspace_id).await?;
        if !self.is_before(Stage::Draining)
            || !Obstacles::load(&db, &workspace).await?.allow(seen)
            || Frost::load(&db, &workspace, seen, Utc::now()).await?.stops()
        {
            return Ok(None);
        }
        if let Some(approved_at) = seen.approved_at
            && !vouches(&db.get(&seen.repo_id).await?, approved_at)
        {
            self.sync_for_apply(&seen.repo_id, move |repo| vouches(repo, approved_at));
            return Ok(None);
        }

        let branch = self.look_at_branch(&workspace, seen).await?;

        let mut work = self.system_work(&seen.org_id, "dispatch").await?;
        let (run, workspace) = (work.get(&seen.id).await?, work.get(&seen.workspace_id).await?);
        if run.status != seen.status || !Obstacles::load(&work, &workspace).await?.allow(&run) {
            return Ok(None);
        }
        let assignment = match *run.status {
            RunStatus::Approved => work.start_apply(workspace, run, &branch, runner).await?,
            _ => Some(work.start_plan(workspace, run, runner).await?),
        };
        let job = match &assignment {
            Some(assignment) => Some(work.brief(assignment).await?),
            None => None,
        };
        work.commit().await?;
        Ok(job)
    }
}

fn vouches(repo: &Repo, approved_at: DateTime<Utc>) -> bool {
    let fetch = repo.fetch_started_at.zip(repo.fetched_at);
    fetch.is_some_and(|(started, ended)| staleness::fetch_vouches(started..=ended, approved_at, Utc::now()))
}

impl Work<'_> {
    async fn start_plan(&mut self, workspace: Workspace, mut run: Run, runner: &str) -> Result<Assignment> {
        run.inputs = Some(Json(current_inputs(self, &workspace).await?));
        self.advance(&workspace, &mut run, RunEvent::StartPlan).await?;
        Ok(Assignment { job: self.new_job(&run, Phase::Plan, runner).await?, run, workspace })
    }

    async fn new_job(&mut self, run: &Run, phase: Phase, runner: &str) -> Result<Job> {
        let job = Job {
            id: JobId::generate(),
            org_id: run.org_id.clone(),
            workspace_id: run.workspace_id.clone(),
            run_id: run.id.clone(),
            phase: Word(phase),
            runner: runner.to_owned(),
            status: Word(JobStatus::Active),
            instruction: Word(Instruction::Continue),
            begun: false,
            artifact: None,
            last_heartbeat: self.now,
            created_at: self.now,
        };
        self.insert(&job).await?;
        Ok(job)
    }

    /// What the runner is told.
    async fn brief(&self, assignment: &Assignment) -> Result<runner::Job> {
        let Assignment { job, run, workspace } = assignment;
        let signer = &self.control.signer;
        let (variables, former_secrets) = self.control.job_variables(self, workspace, *job.phase).await?;
        Ok(runner::Job {
            id: job.id.to_string(),
            token: signer.sign(Audience::Job, job.id.as_str(), None)?,
            task: match &run.digest {
                Some(digest) => Task::Apply { digest: digest.clone() },
                None => Task::Plan { kind: *run.kind, options: run.options.0.clone() },
            },
            subject: assignment.subject()?,
            workspace: workspace.name.clone(),
            engine: *run.engine,
            custody: crate::external::custody(workspace, &run.id),
            state_digest: self.get(&workspace.state_id).await?.digest,
            variables,
            former_secrets,
            var_files: self.var_files(assignment).await?,
            identity: self.job_identity(assignment).await?,
            toolchain: self.toolchain(assignment).await?,
            allowed_addresses: self.addresses_for_jobs().await?,
            engine_password: signer.sign(
                Audience::Engine,
                job.id.as_str(),
                Some(self.now + ENGINE_PASSWORD_LIFETIME),
            )?,
        })
    }
}
