//! The server's side of the runner protocol.

mod abandon;
mod claim;
mod files;
mod found;
mod outcome;
mod planned;
mod progress;
mod report;

use interlock_protocol::artifact::Subject;
use interlock_protocol::runner::{Instruction, Orders};
use interlock_rules::run::RunStatus;
use interlock_rules::variables::Phase;
use interlock_store::pools::RunnerTokenId;
use interlock_store::{Db, Job, JobId, JobStatus, OrgId, Run, State, Workspace};

pub(crate) use self::planned::ReviewedPlan;
use crate::access::Audience;
use crate::work::Work;
use crate::{Control, Error, Result};

/// Proof that the caller is a runner, which may claim jobs and nothing else.
pub struct RunnerPass(pub(crate) RunnerTokenId);

/// Proof that the caller holds one job.
pub struct JobPass {
    job: JobId,
    org: OrgId,
    /// Its runner's token is revoked.
    pub(crate) is_cut_off: bool,
}

/// A job with the records that it belongs to.
pub(crate) struct Assignment {
    pub job: Job,
    pub run: Run,
    pub workspace: Workspace,
}

impl Control {
    /// The built-in runner's token. It ends with this process.
    pub fn runner_token(&self) -> Result<String> {
        self.signer.sign(Audience::Runner, &self.signer.boot_id, None)
    }

    pub async fn authenticate_runner(&self, token: &str) -> Result<RunnerPass> {
        let pass = match self.token_subject(token, Audience::Runner).await? {
            Some(subject) if subject == self.signer.boot_id => RunnerPass(RunnerTokenId::built_in()),
            subject => RunnerPass(RunnerTokenId::given(&subject.unwrap_or_default())),
        };
        pass.token(&self.store.read()).await?;
        Ok(pass)
    }

    pub async fn authenticate_job(&self, token: &str, job: &str) -> Result<JobPass> {
        let job = match self.token_subject(token, Audience::Job).await?.filter(|subject| subject == job) {
            Some(id) => self.store.read().find(&JobId::given(&id)).await?,
            None => None,
        };
        let job = job.ok_or_else(|| Error::Unauthenticated("This is not the token of that job.".to_owned()))?;
        let is_cut_off = match &job.token_id {
            Some(token) => self.store.read().find(token).await?.is_none_or(|token| token.revoked_at.is_some()),
            None => false,
        };
        // An apply that has begun is always heard, since only its runner knows its state.
        if is_cut_off && !job.begun {
            return Err(Error::Unauthenticated("The token of this job's runner is revoked.".to_owned()));
        }
        Ok(JobPass { job: job.id, org: job.org_id, is_cut_off })
    }

    pub(crate) async fn job_work(&self, pass: &JobPass) -> Result<(Work<'_>, Assignment)> {
        let work = self.system_work(&pass.org, "runner").await?;
        let assignment = Assignment::load(&work, &pass.job).await?;
        Ok((work, assignment))
    }

    async fn orders(&self, pass: &JobPass) -> Result<Orders> {
        let db = self.store.read();
        Assignment::load(&db, &pass.job).await?.orders(&db).await
    }
}

impl Assignment {
    pub async fn load(db: &Db<'_>, job: &JobId) -> Result<Assignment> {
        let job = db.get(job).await?;
        Ok(Assignment { run: db.get(&job.run_id).await?, workspace: db.get(&job.workspace_id).await?, job })
    }

    /// Whether this job's plan is still wanted.
    fn is_planning(&self) -> bool {
        *self.job.phase == Phase::Plan
            && *self.job.status == JobStatus::Active
            && *self.run.status == RunStatus::Planning
    }

    async fn holds_lease(&self, db: &Db<'_>) -> Result<bool> {
        Ok(db.lease(&self.workspace.id).await?.is_some_and(|lease| lease.job_id == self.job.id))
    }

    pub(crate) async fn is_wanted(&self, db: &Db<'_>) -> Result<bool> {
        // An apply of unknown outcome keeps its lease after its report.
        Ok(self.is_planning() || (*self.job.status != JobStatus::Reported && self.holds_lease(db).await?))
    }

    async fn orders(&self, db: &Db<'_>) -> Result<Orders> {
        let at_least = if self.is_wanted(db).await? { Instruction::Continue } else { Instruction::Interrupt };
        Ok(Orders { instruction: at_least.max(*self.job.instruction) })
    }

    /// In an external backend that holds nothing, the engine chooses the lineage.
    fn may_begin_a_lineage(&self, before: &State) -> bool {
        self.workspace.is_external() && before.resources == 0
    }

    fn subject(&self) -> Result<Subject> {
        let inputs = self.run.inputs.clone().ok_or_else(no_longer_wanted)?;
        Ok(Subject {
            workspace_id: self.workspace.id.to_string(),
            run: self.run.id.to_string(),
            commit: self.run.commit_id.clone(),
            directory: self.run.directory.clone(),
            inputs: inputs.0,
        })
    }
}

fn no_longer_wanted() -> Error {
    Error::Conflict("This job is no longer wanted: its run has ended or gone to another runner.".to_owned())
}
