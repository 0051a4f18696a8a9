//! What a workspace's plans teach about its states: which values are secret, and where the blocks are.

use std::collections::BTreeSet;

use interlock_config::Configuration;
use interlock_protocol::artifact::{self, Contents};
use interlock_review::Plan;
use interlock_review::inventory::Secrecy;
use interlock_store::{BlobKind, Db, Run, RunId, State, StoreError, Workspace};

use crate::{Control, Error, Result, blocking};

pub(super) struct Lessons {
    pub secrecy: Secrecy,
    /// That of the first run whose plan could be read.
    pub config: Option<Configuration>,
}

impl Control {
    /// From the plan of `first`, the newest plan, the accepted one, and those that led to the states.
    pub(super) async fn lessons_on(
        &self,
        db: &Db<'_>,
        workspace: &Workspace,
        first: Option<&RunId>,
        states: &[&State],
    ) -> Result<Lessons> {
        let newest = db.newest_planned_run(&workspace.id).await?.map(|run| run.id);
        let runs = [first, newest.as_ref(), workspace.accepted_run.as_ref()];
        let runs: Vec<&RunId> =
            runs.into_iter().chain(states.iter().map(|state| state.run_id.as_ref())).flatten().collect();
        let mut lessons = Lessons { secrecy: Secrecy::new(&self.secret_values(db, workspace).await?), config: None };
        let mut seen = BTreeSet::new();
        for id in runs {
            let run = db.get(id).await?;
            // Without a plan, less is cleared for showing.
            let Some(contents) = (if seen.insert(run.number) { self.planned(&run).await? } else { None }) else {
                continue;
            };
            lessons = blocking(move || {
                let config = Configuration::read(&contents.files, &run.directory, *run.engine);
                lessons.secrecy.learn(&Plan::parse(&contents.plan_json).map_err(Error::internal)?, &config);
                lessons.config.get_or_insert(config);
                Ok(lessons)
            })
            .await?;
        }
        Ok(lessons)
    }

    /// None if the run has no plan, or its artifact is lost.
    pub(super) async fn planned(&self, run: &Run) -> Result<Option<Contents>> {
        let Some(digest) = &run.digest else { return Ok(None) };
        let sealed = match self.store.vault(&run.org_id).await?.get(BlobKind::Artifact, digest).await {
            Err(StoreError::MissingBlob(_) | StoreError::Damaged(_)) => return Ok(None),
            sealed => sealed?,
        };
        blocking(move || artifact::inspect(&sealed).map(Some).map_err(Error::internal)).await
    }
}
