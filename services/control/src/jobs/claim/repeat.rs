//! A claim whose answer was lost is sent again, and must get the same job: nobody else would ever run it.

use interlock_protocol::runner::{self, Claim};
use interlock_store::pools::Runner;
use interlock_store::{JobId, JobStatus};

use super::Seeker;
use crate::jobs::Assignment;
use crate::runs::current_inputs;
use crate::{Control, Result};

/// The id of the job that this claim gets, if any. So the primary key allows it only one, whichever servers hear it.
pub(super) fn job_id(runner: &Runner, claim: &Claim) -> JobId {
    let derive = |key| {
        JobId::given(&format!("job-{:.16}", interlock_protocol::digest(format!("{} {key}", runner.id).as_bytes())))
    };
    claim.key.as_ref().map_or_else(JobId::generate, derive)
}

impl Control {
    pub(super) async fn repeat_claim(&self, seeker: &Seeker, wait_seconds: u64) -> Result<Option<runner::Job>> {
        if let Some(answer) = self.claimed_before(&seeker.runner, &seeker.job).await? {
            return Ok(answer);
        }
        match self.wait_for_job(seeker, wait_seconds).await? {
            // The earlier attempt may have committed while this one waited.
            None => Ok(self.claimed_before(&seeker.runner, &seeker.job).await?.flatten()),
            job => Ok(job),
        }
    }

    /// The answer to a claim that already has its job. That is no job once the server has given up on it.
    async fn claimed_before(&self, runner: &Runner, id: &JobId) -> Result<Option<Option<runner::Job>>> {
        let Some(seen) = self.store.read().find(id).await? else { return Ok(None) };
        let mut work = self.system_work(&seen.org_id, "dispatch").await?;
        let mut assignment = Assignment::load(&work, id).await?;
        let job = &assignment.job;
        let is_waiting = job.runner_id.as_ref() == Some(&runner.id) && *job.status == JobStatus::Active && !job.begun;
        // The brief has the variables and the state as they are now, which must be those that the claim fixed.
        let is_unchanged =
            assignment.run.inputs.as_deref() == Some(&current_inputs(&work, &assignment.workspace).await?);
        if !is_waiting || !is_unchanged || !assignment.is_wanted(&work).await? {
            return Ok(Some(None));
        }
        assignment.job.last_heartbeat = work.now;
        work.update(&assignment.job).await?;
        let brief = work.brief(&assignment).await?;
        work.commit().await?;
        Ok(Some(Some(brief)))
    }
}
