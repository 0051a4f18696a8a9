//! Serving outputs to an engine: that of a reader's run, or of a person's local plan.

use interlock_rules::access::Permission;
use interlock_store::{JobId, JobStatus, Share};
use serde_json::json;

use crate::access::Audience;
use crate::jobs::Assignment;
use crate::work::Event;
use crate::{Actor, Control, Error, Result};

impl Control {
    /// `None` if `password` is not one that a job's engine was given.
    pub async fn outputs_for_engine(&self, password: &str, org: &str, workspace: &str) -> Result<Option<Vec<u8>>> {
        let Some(job) = self.token_subject(password, Audience::Engine).await? else { return Ok(None) };
        let db = self.store.read();
        let job = db.find(&JobId::given(&job)).await?.filter(|job| *job.status == JobStatus::Active);
        let job = job.ok_or_else(|| Error::Unauthenticated("The job of this password has ended.".to_owned()))?;
        let Assignment { run, workspace: reader, .. } = Assignment::load(&db, &job.id).await?;
        let not_shared = || {
            Error::Forbidden(format!(
                "No such workspace shares its outputs with this one. Its admin allows that with `interlock outputs share WORKSPACE {}`.",
                reader.name
            ))
        };
        let is_own_org = db.get(&job.org_id).await?.name == org;
        let source = db.workspace_named(&job.org_id, workspace).await?.filter(|_| is_own_org).ok_or_else(not_shared)?;
        db.share(&source.id, &reader.id).await?.ok_or_else(not_shared)?;
        if db.unconfirmed(&source.id).await?.is_some() {
            return Err(Error::Conflict(format!(
                "The state of {workspace} was restored. Its outputs can be read once it is confirmed."
            )));
        }
        let outputs = self.current_outputs(&source).await?;

        let mut work = self.system_work(&job.org_id, "runner").await?;
        let share = work.share(&source.id, &reader.id).await?.ok_or_else(not_shared)?;
        // A run may ask any number of times, and is recorded once.
        if share.last_read_by.as_ref() != Some(&run.id) {
            let share = Share { last_read_by: Some(run.id.clone()), last_read_at: Some(work.now), ..share };
            work.update(&share).await?;
            let details = json!({"reader": reader.name, "reader_run": run.id, "version": source.state_id});
            work.record(Event::new("outputs.read", details).in_workspace(&source)).await?;
            work.commit().await?;
        }
        Ok(Some(outputs.as_state()))
    }

    /// Outputs hold no secret, so whoever sees the workspace may read them.
    pub async fn outputs_as_state(&self, actor: &Actor, workspace: &str) -> Result<Vec<u8>> {
        let workspace = actor.workspace(&self.store.read(), workspace, Permission::Read).await?;
        Ok(self.current_outputs(&workspace).await?.as_state())
    }
}
