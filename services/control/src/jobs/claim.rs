//! Handing out work: `waiting` says when to look, `search` finds the run whose turn it is, and one transaction makes it
//! a job.

mod gate;
mod lane;
mod repeat;
mod search;
mod waiting;

use chrono::{DateTime, TimeDelta, Utc};
use interlock_protocol::runner::{self, Claim, Instruction, Task};
use interlock_rules::pools::{Turn, Urgency};
use interlock_rules::run::{RunEvent, RunKind, RunStatus};
use interlock_rules::staleness;
use interlock_rules::variables::Phase;
use interlock_store::clock;
use interlock_store::pools::{Runner, RunnerToken};
use interlock_store::{Db, Job, JobId, JobStatus, Json, Repo, Run, RunRecords, Word, Workspace};

pub(crate) use self::search::Turnstiles;
pub(crate) use self::waiting::Benches;
use super::{Assignment, RunnerPass};
use crate::access::Audience;
use crate::freezes::Frost;
use crate::pools::in_force;
use crate::runs::current_inputs;
use crate::telemetry::trace_of;
use crate::work::Work;
use crate::workspaces::Obstacles;
use crate::{Control, Error, Result, Stage, order};

const ENGINE_PASSWORD_LIFETIME: TimeDelta = TimeDelta::hours(1);

/// One claim.
struct Seeker {
    runner: Runner,
    /// As it was when the claim came.
    token: RunnerToken,
    /// The id of the job that it gets.
    job: JobId,
}

/// What came of trying to start one run.
enum Attempt {
    Started(Box<runner::Job>),
    /// The queue is no longer as it was seen, as when another runner took the run.
    Overtaken,
    /// The branch is being fetched, as it is before every apply.
    AwaitsFetch(Box<Repo>),
    CannotStart,
}

impl Control {
    pub async fn job_claim(&self, pass: &RunnerPass, claim: Claim) -> Result<Option<runner::Job>> {
        runner::Versions::OWN
            .admit(claim.protocol_version)
            .map_err(|mismatch| Error::Conflict(mismatch.to_string()))?;
        let (runner, token) = self.note_runner(pass, &claim).await?;
        let job = repeat::job_id(&runner, &claim);
        let seeker = Seeker { runner, token, job };
        if claim.repeated {
            return self.repeat_claim(&seeker, claim.wait_seconds).await;
        }
        self.wait_for_job(&seeker, claim.wait_seconds).await
    }

    async fn fail_unstarted(&self, seen: &Run, why: String) -> Result<()> {
        let mut work = self.system_work(&seen.org_id, "dispatch").await?;
        let (mut run, workspace) = (work.get(&seen.id).await?, work.get(&seen.workspace_id).await?);
        if run.status == seen.status {
            work.end(&workspace, &mut run, RunEvent::Fail, Some(why)).await?;
        }
        work.commit().await
    }

    async fn try_to_start(
        &self,
        records: &RunRecords,
        seeker: &Seeker,
        turn: Option<Turn>,
        may_be_frozen: bool,
    ) -> Result<Attempt> {
        let (db, runner, RunRecords { run: seen, workspace, org, repo }) = (self.store.read(), &seeker.runner, records);
        // The queue's query has left out every other run that has an obstacle.
        if (*seen.kind == RunKind::Refresh && !Obstacles::load(&db, workspace).await?.allow(seen))
            || (may_be_frozen && Frost::load(&db, workspace, seen, clock::now()).await?.stops())
            || order::holds_back(&db, workspace, seen).await?
        {
            return Ok(Attempt::CannotStart);
        }
        if let Some(repo) = repo {
            if let Some(approved_at) = seen.approved_at.filter(|at| !vouches(repo, *at)) {
                trace_of(seen).during(|| self.sync_for_apply(&repo.id, move |repo| vouches(repo, approved_at)));
                return Ok(Attempt::AwaitsFetch(Box::new(repo.clone())));
            }
            if self.awaits_repo(seen, repo).await? {
                return Ok(Attempt::AwaitsFetch(Box::new(repo.clone())));
            }
        }
        let branch = self.look_at_branch(workspace, seen).await?;

        let mut work = self.system_work_in(org.clone(), "dispatch").await?;
        let is_as_seen = |now: &RunRecords| now.run.status == seen.status && self.is_before(Stage::Draining);
        let Some(RunRecords { run, workspace, repo, .. }) = work.run_records(&seen.id).await?.filter(is_as_seen) else {
            return Ok(Attempt::Overtaken);
        };
        // The wait for this transaction can outlast the fetch's word.
        match (run.approved_at, repo) {
            (Some(_), None) => return Ok(Attempt::CannotStart),
            (Some(approved_at), Some(repo)) if !vouches(&repo, approved_at) => return Ok(Attempt::Overtaken),
            _ => {}
        }
        if !Obstacles::load(&work, &workspace).await?.allow(&run) || order::holds_back(&work, &workspace, &run).await? {
            return Ok(Attempt::CannotStart);
        }
        let urgency = Urgency::of(*run.status, *run.kind);
        let Some(token) = work.admit(runner, &run, turn).await? else { return Ok(Attempt::Overtaken) };
        let assignment = match *run.status {
            RunStatus::Approved => work.start_apply(workspace, run, &branch, seeker).await?,
            _ => Some(work.start_plan(workspace, run, seeker).await?),
        };
        let attempt = match assignment {
            Some(assignment) => {
                work.hand_to(runner, token, &assignment.job, urgency).await?;
                Attempt::Started(Box::new(work.brief(&assignment).await?))
            }
            None => Attempt::CannotStart,
        };
        work.commit().await?;
        Ok(attempt)
    }
}

impl Seeker {
    /// An error if the token is no longer in force.
    async fn token_unless_leaving(&self, db: &Db<'_>) -> Result<Option<RunnerToken>> {
        let (token, runner) = db.token_and_runner(&self.token.id, &self.runner.id).await?;
        let token = in_force(token)?;
        Ok(runner.filter(|runner| !runner.draining).map(|_| token))
    }
}

fn vouches(repo: &Repo, approved_at: DateTime<Utc>) -> bool {
    let fetch = repo.fetch_started_at.zip(repo.fetched_at);
    fetch.is_some_and(|(started, ended)| staleness::fetch_vouches(started..=ended, approved_at, clock::now()))
}

impl Work<'_> {
    async fn start_plan(&mut self, workspace: Workspace, mut run: Run, seeker: &Seeker) -> Result<Assignment> {
        run.inputs = Some(Json(current_inputs(self, &workspace).await?));
        self.advance(&workspace, &mut run, RunEvent::StartPlan).await?;
        Ok(Assignment { job: self.new_job(&run, Phase::Plan, seeker).await?, run, workspace })
    }

    async fn new_job(&mut self, run: &Run, phase: Phase, seeker: &Seeker) -> Result<Job> {
        let runner = &seeker.runner;
        let job = Job {
            id: seeker.job.clone(),
            org_id: run.org_id.clone(),
            workspace_id: run.workspace_id.clone(),
            run_id: run.id.clone(),
            phase: Word(phase),
            runner: runner.name.clone(),
            runner_id: Some(runner.id.clone()),
            token_id: Some(runner.token_id.clone()),
            work_root: runner.work_root.clone(),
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
        let signer = self.control.current_signer().await?;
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
            server_url: self.control.public_url().to_owned(),
            reads_outputs: self.reads_outputs(&workspace.id).await?,
            heartbeat_millis: self.control.heartbeat_wait().as_millis().try_into().ok(),
            traceparent: self.note_claim(assignment),
            engine_password: signer.sign(
                Audience::Engine,
                job.id.as_str(),
                Some(self.now + ENGINE_PASSWORD_LIFETIME),
            )?,
        })
    }
}
