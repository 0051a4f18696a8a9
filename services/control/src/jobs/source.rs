//! A plan's commit, on whichever server is asked for it. While none can get it, the run waits.

use chrono::TimeDelta;
use interlock_rules::run::{RunKind, RunStatus};
use interlock_store::{JobStatus, Repo, Run, clock};

use super::{JobPass, no_longer_wanted};
use crate::repos::{GIT_HOST, gone};
use crate::{Control, Error, Result};

/// So long a runner keeps asking, perhaps of a server that has the commit. Then its slot goes to other work.
const PATIENCE: TimeDelta = TimeDelta::seconds(10);

impl Control {
    pub async fn job_source(&self, pass: &JobPass) -> Result<Vec<u8>> {
        match self.checkout(&pass.reading()?.run).await {
            Err(error) if self.requeue_for(pass, &error).await? => Err(no_longer_wanted()),
            source => source,
        }
    }

    pub(crate) async fn require_commit_of(&self, run: &Run) -> Result<()> {
        let is_preview = *run.kind == RunKind::Preview;
        let is_here = match is_preview {
            true => self.remake_merge_result(run).await?,
            false => self.obtain_commit(&run.repo_id, &run.commit_id).await?,
        };
        if is_here {
            return Ok(());
        }
        // Its branch or pull request has moved. Once that is on record, a newer run has taken this one's place.
        match is_preview {
            true => self.read_pull_of(run).await?,
            false => self.sync_soon(&run.repo_id).await.map_err(Error::internal)?,
        }
        Err(gone(&run.commit_id))
    }

    /// Puts a plan back in the queue if the `error` is that its git host stays down, and says whether it did.
    pub(super) async fn requeue_for(&self, pass: &JobPass, error: &Error) -> Result<bool> {
        if !matches!(error, Error::Unavailable { part: GIT_HOST, .. }) {
            return Ok(false);
        }
        let (mut work, mut assignment) = self.job_work(pass).await?;
        let is_down = work.find(&assignment.run.repo_id).await?.is_some_and(|repo| repo.error.is_some());
        if !is_down || !assignment.is_planning() || clock::now() - assignment.job.created_at < PATIENCE {
            return Ok(false);
        }
        work.close_job(&assignment.job, JobStatus::Abandoned).await?;
        work.requeue(&assignment.workspace, &mut assignment.run).await?;
        work.commit().await.map(|()| true)
    }

    /// Whether this server cannot start the plan until its repository is reached again. That is tried meanwhile.
    pub(super) async fn awaits_repo(&self, run: &Run, repo: &Repo) -> Result<bool> {
        if *run.status != RunStatus::Queued || repo.error.is_none() {
            return Ok(false);
        }
        let kept = self.store.read().kept_commit(&repo.id, &run.commit_id).await?;
        if kept.is_some_and(|kept| kept.pack.is_some()) || self.has_commit(&repo.id, &run.commit_id).await? {
            return Ok(false);
        }
        self.sync_for_apply(&repo.id, |repo| repo.error.is_none());
        Ok(true)
    }
}
