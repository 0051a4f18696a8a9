//! The server's side of the runner protocol.

mod abandon;
mod claim;
mod files;
mod found;
mod lease;
mod outcome;
mod planned;
mod progress;
mod report;
mod silence;
mod source;

use std::sync::Arc;

use interlock_protocol::artifact::Subject;
use interlock_protocol::runner::{Instruction, Orders, Versions};
use interlock_rules::run::RunStatus;
use interlock_rules::variables::Phase;
use interlock_store::job::Standing;
use interlock_store::pools::{RunnerToken, RunnerTokenId};
use interlock_store::{Db, Job, JobCall, JobId, JobRecords, JobStatus, Org, Run, State, Vault, Workspace};

pub(crate) use self::claim::{Benches, Turnstiles};
pub(crate) use self::planned::ReviewedPlan;
pub(crate) use self::silence::Deafness;
use crate::access::Audience;
use crate::pools::{GivenToken, in_force};
use crate::work::Work;
use crate::{Control, Error, Result};

/// Proof that the caller is a runner, which may claim jobs and nothing else.
pub struct RunnerPass {
    /// As it was when the call began.
    pub(crate) token: RunnerToken,
}

/// Proof that the caller holds one job.
pub struct JobPass {
    pub(crate) org: Org,
    /// With the keys that there were when the call began. For blobs and for sealing, that is enough.
    vault: Arc<Vault>,
    /// As it was when the call began. A body can take minutes to arrive, so a call that has one reads it again.
    seen: Assignment,
    /// A runner that was given up on, or whose token is revoked, may still deliver, but reads nothing.
    may_read: bool,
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

    pub fn runner_protocol(&self, _: &RunnerPass) -> Versions {
        Versions::OWN
    }

    pub async fn authenticate_runner(&self, token: &str) -> Result<RunnerPass> {
        let id = match self.token_subject(token, Audience::Runner).await? {
            None if let Ok(given) = token.parse::<GivenToken>() => given.id(),
            Some(subject) if subject == self.signer.boot_id => RunnerTokenId::built_in(),
            subject => RunnerTokenId::given(&subject.unwrap_or_default()),
        };
        let token = in_force(self.store.read().find(&id).await?)?;
        Ok(RunnerPass { token })
    }

    pub async fn authenticate_job(&self, token: &str, job: &str) -> Result<JobPass> {
        let refusal = || Error::Unauthenticated("This is not the token of that job.".to_owned());
        let call = self.store.read().job_call(&JobId::given(job)).await?.ok_or_else(refusal)?;
        let JobCall { records, org, installation, holds_lease, is_cut_off } = call;
        // Another server may have added or destroyed a key that signs tokens.
        self.store.vault_of(installation)?;
        self.signer.subject(token, Audience::Job).filter(|subject| subject == job).ok_or_else(refusal)?;
        let seen = Assignment::from(records);
        // An apply that has begun is always heard, since only its runner knows its state.
        if is_cut_off && !seen.job.begun {
            return Err(Error::Unauthenticated("The token of this job's runner is revoked.".to_owned()));
        }
        let standing = Standing { job: seen.job.clone(), run_status: *seen.run.status, holds_lease };
        let may_read = is_wanted(&standing) && !is_cut_off && *seen.job.status == JobStatus::Active;
        Ok(JobPass { vault: self.store.vault_of(org.clone())?, org, seen, may_read, is_cut_off })
    }

    pub(crate) async fn job_work(&self, pass: &JobPass) -> Result<(Work<'_>, Assignment)> {
        let work = self.system_work_in(pass.org.clone(), "runner").await?;
        let assignment = Assignment::load(&work, pass.job()).await?;
        Ok((work, assignment))
    }

    async fn orders(&self, pass: &JobPass) -> Result<Orders> {
        Ok(orders(&self.store.read().job_standing(pass.job()).await?))
    }
}

impl JobPass {
    fn job(&self) -> &JobId {
        &self.seen.job.id
    }

    /// For a call without a body.
    fn reading(&self) -> Result<&Assignment> {
        if self.may_read { Ok(&self.seen) } else { Err(no_longer_wanted()) }
    }
}

impl From<JobRecords> for Assignment {
    fn from(JobRecords { job, run, workspace }: JobRecords) -> Assignment {
        Assignment { job, run, workspace }
    }
}

impl Assignment {
    pub async fn load(db: &Db<'_>, job: &JobId) -> Result<Assignment> {
        Ok(db.job_records(job).await?.into())
    }

    /// Whether this job's plan is still wanted.
    fn is_planning(&self) -> bool {
        is_planning(&self.job, *self.run.status)
    }

    pub(crate) async fn is_wanted(&self, db: &Db<'_>) -> Result<bool> {
        Ok(is_wanted(&self.standing(db).await?))
    }

    async fn orders(&self, db: &Db<'_>) -> Result<Orders> {
        Ok(orders(&self.standing(db).await?))
    }

    async fn standing(&self, db: &Db<'_>) -> Result<Standing> {
        let holds_lease = *self.job.phase == Phase::Apply && self.holds_lease(db).await?;
        Ok(Standing { job: self.job.clone(), run_status: *self.run.status, holds_lease })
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

fn is_planning(job: &Job, run_status: RunStatus) -> bool {
    *job.phase == Phase::Plan && *job.status == JobStatus::Active && run_status == RunStatus::Planning
}

fn is_wanted(Standing { job, run_status, holds_lease }: &Standing) -> bool {
    // An apply of unknown outcome keeps its lease after its report.
    is_planning(job, *run_status) || (*job.status != JobStatus::Reported && lease::is_holder(job, *holds_lease))
}

fn orders(standing: &Standing) -> Orders {
    let at_least = if is_wanted(standing) { Instruction::Continue } else { Instruction::Interrupt };
    Orders { instruction: at_least.max(*standing.job.instruction) }
}

fn no_longer_wanted() -> Error {
    Error::Conflict("This job is no longer wanted: its run has ended or gone to another runner.".to_owned())
}
