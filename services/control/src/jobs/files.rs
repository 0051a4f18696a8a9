//! What a job downloads and uploads: source, state and artifact.

use interlock_protocol::api::StateSource;
use interlock_protocol::runner::{Orders, StateWrite};
use interlock_rules::run::RunEvent;
use interlock_rules::state::check_write;
use interlock_rules::variables::Phase;
use interlock_store::{BlobKind, Job, JobStatus, State, StateId, StateStanding, StoreError, Word};
use serde_json::json;

use super::{Assignment, JobPass, no_longer_wanted};
use crate::runs::plan_again;
use crate::state::StoredState;
use crate::work::Event;
use crate::{Control, Error, Result};

impl Control {
    /// The version that the plan is made from, whatever is current now. If it is lost, a plan gets nothing, and its
    /// review shows what is at stake and blocks it.
    pub async fn job_state(&self, pass: &JobPass) -> Result<Vec<u8>> {
        let assignment = pass.reading()?;
        let version = StateId::given(&assignment.subject()?.inputs.state_version);
        let digest = self.store.read().get(&version).await?.digest;
        let state = match pass.vault.get(BlobKind::State, &digest).await {
            Err(StoreError::MissingBlob(_) | StoreError::Damaged(_)) if assignment.is_planning() => None,
            stored => Some(stored?),
        };
        if assignment.is_planning() && !assignment.workspace.is_external() {
            self.note_managed_state(pass, &assignment.workspace, state.is_some()).await?;
        }
        Ok(state.unwrap_or_default())
    }

    pub async fn job_artifact(&self, pass: &JobPass) -> Result<Vec<u8>> {
        let run = &pass.reading()?.run;
        let digest = run.digest.as_ref().ok_or_else(no_longer_wanted)?;
        pass.vault.get(BlobKind::Artifact, digest).await.map_err(|error| match error {
            StoreError::MissingBlob(_) | StoreError::Damaged(_) => Error::Conflict(format!(
                "What was signed cannot be applied: {error}. Have the server's operator check the data directory. {}",
                plan_again(&run.id)
            )),
            other => other.into(),
        })
    }

    pub async fn job_put_artifact(
        &self,
        pass: &JobPass,
        artifact: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Orders> {
        let seen = Assignment::load(&self.store.read(), pass.job()).await?;
        if !seen.is_planning() {
            return self.orders(pass).await;
        }
        let written = pass.vault.put(seen.run.artifact_kind(), artifact).await?;
        let (mut work, assignment) = self.job_work(pass).await?;
        let orders = assignment.orders(&work).await?;
        work.keep_blobs(std::slice::from_ref(&written)).await?;
        work.update(&Job { artifact: Some(written.digest), ..assignment.job }).await?;
        work.commit().await?;
        self.note_storage(&pass.org.id).await?;
        Ok(orders)
    }

    /// Keeps every state that an apply sends. It becomes current only under the lease.
    pub async fn job_put_state(
        &self,
        pass: &JobPass,
        sequence: u32,
        write: StateWrite,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Orders> {
        let job = self.store.read().get(pass.job()).await?;
        if *job.phase != Phase::Apply || !job.begun {
            return Err(Error::Forbidden("Only an apply that has begun writes state.".to_owned()));
        }
        // A report follows all of its job's states, so only a repeat can come after it.
        if *job.status == JobStatus::Reported
            && !self
                .store
                .read()
                .states_of_job(&job.id)
                .await?
                .iter()
                .any(|sent| sent.sequence == Some(sequence.into()))
        {
            return Err(no_longer_wanted());
        }
        let stored = StoredState::keep(&pass.vault, bytes).await?;

        let (mut work, assignment) = self.job_work(pass).await?;
        let earlier = work.states_of_job(pass.job()).await?;
        if let Some(same_place) = earlier.iter().find(|state| state.sequence == Some(sequence.into())) {
            if same_place.digest != stored.digest {
                return Err(Error::Conflict(format!("This job already sent another state as number {sequence}.")));
            }
            return assignment.orders(&work).await;
        }
        let current = work.get(&assignment.workspace.state_id).await?;
        let follows =
            stored.position().filter(|_| assignment.may_begin_a_lineage(&current)).unwrap_or(current.position());
        let verdict = check_write(assignment.holds_lease(&work).await?, write.unsaved, follows, stored.position());
        let Assignment { job, run, mut workspace } = assignment;
        let state = State {
            standing: Word(if verdict.is_ok() { StateStanding::Version } else { StateStanding::Candidate }),
            run_id: Some(run.id.clone()),
            job_id: Some(job.id),
            sequence: Some(sequence.into()),
            set_aside: verdict.err().map(|why| why.to_string()),
            holds_workspace: verdict.is_err_and(|why| why.holds_workspace()),
            ..work.next_state(&workspace, stored, StateSource::Apply).await?
        };
        work.insert(&state).await?;
        if verdict.is_ok() {
            workspace.state_id = state.id.clone();
            work.update(&workspace).await?;
        }
        let kind = if verdict.is_ok() { "state.written" } else { "state.candidate_kept" };
        let details = json!({
            "version": state.id, "serial": state.serial, "lineage": state.lineage, "digest": state.digest,
            "because": state.set_aside,
        });
        work.record(Event::new(kind, details).of_run(&workspace, &run)).await?;
        if verdict.is_err() && work.open_run(&workspace.id).await?.is_some_and(|open| open.inputs.is_some()) {
            let why = format!(
                "After this plan, the runner of {} delivered the state {}. Decide on it, then plan again: `interlock workspace show {}` says how.",
                run.id, state.id, workspace.name
            );
            work.end_open_run(&workspace, RunEvent::GoStale, Some(why)).await?;
        }
        work.commit().await?;
        self.orders(pass).await
    }

    pub(super) async fn wanted(&self, pass: &JobPass) -> Result<Assignment> {
        let db = self.store.read();
        let assignment = Assignment::load(&db, pass.job()).await?;
        if assignment.is_wanted(&db).await? { Ok(assignment) } else { Err(no_longer_wanted()) }
    }
}
