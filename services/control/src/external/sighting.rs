//! Comparing what a job found in a repository's own backend with the state that Interlock knows.

use std::collections::BTreeSet;

use interlock_protocol::api::StateSource;
use interlock_protocol::api::external::Backend;
use interlock_review::state::{self, StateFile};
use interlock_rules::external::{Comparison, Sighting, Snapshot};
use interlock_store::{BlobKind, Run, State, Workspace};
use serde_json::json;

use super::{moves, readable};
use crate::state::{StoredState, parse, position};
use crate::work::{Event, Work};
use crate::{Control, Error, Result, blocking};

/// A backend's state, judged before the transaction that records it.
pub(crate) struct Judged {
    backend: Backend,
    sighting: Sighting,
    same_objects: bool,
    /// None if it is the known one, or is not to be kept.
    stored: Option<StoredState>,
}

impl Judged {
    pub fn is_lost(&self) -> bool {
        matches!(self.sighting, Sighting::Lost(_))
    }
}

impl Control {
    /// `bytes` is blank for a backend that holds nothing. Only a run that can apply leaves a copy of them.
    pub(crate) async fn judge_found(
        &self,
        workspace: &Workspace,
        run: &Run,
        backend: Backend,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Judged> {
        let (known, vault) =
            (self.store.read().get(&workspace.state_id).await?, self.store.vault(&workspace.org_id).await?);
        let (found, bytes) = blocking(move || Ok((read_found(bytes.as_ref()), bytes))).await?;
        let found = found.map_err(|error| Error::Invalid(format!("What {backend} holds cannot be used. {error}")))?;
        let mut known_file = readable(&vault, &known).await?;
        if known_file.is_none() && interlock_protocol::digest(bytes.as_ref()) == known.digest {
            // The backend still has the very copy that Interlock has lost.
            vault.put(BlobKind::State, bytes.as_ref().to_vec()).await?;
            known_file.clone_from(&found);
        }
        let same_objects = known_file.is_some_and(|known| objects(Some(&known)) == objects(found.as_ref()));
        let was_seen = *known.source != StateSource::Initial;
        let sighting = Comparison {
            known: was_seen.then(|| Snapshot { position: known.position(), has_objects: known.resources > 0 }),
            found: found
                .as_ref()
                .map(|file| Snapshot { position: position(file), has_objects: !file.objects.is_empty() }),
            same_objects,
            backend: &backend.kind,
            is_relocated: workspace.backend.as_deref().is_some_and(|known| *known != backend),
        }
        .judge();
        let stored = match (sighting, found) {
            (Sighting::Unchanged, _) => None,
            _ if !run.kind.can_apply() => None,
            (_, Some(_)) => Some(StoredState::keep(&vault, bytes).await?),
            (_, None) => Some(StoredState::keep(&vault, state::empty("")).await?),
        };
        Ok(Judged { backend, sighting, same_objects, stored })
    }
}

impl Work<'_> {
    /// Keeps the copy as a version or as a loss. A conflict means that the run cannot use this backend, and leaves
    /// everything as it was.
    pub(crate) async fn note_sighting(&mut self, workspace: &mut Workspace, run: &Run, judged: Judged) -> Result<()> {
        let Judged { backend, sighting, same_objects, stored } = judged;
        self.require_own_backend(workspace, &backend).await?;
        let is_moving_out = !workspace.is_external();
        if is_moving_out && (!same_objects || matches!(sighting, Sighting::Lost(_))) {
            return Err(Error::Conflict(moves::not_there_yet(workspace, &backend)));
        }
        match (sighting, stored) {
            (Sighting::Lost(kind), Some(stored)) => {
                return self.note_loss(workspace, run, kind, stored, Some(backend)).await;
            }
            (Sighting::Advanced, Some(stored)) if !is_moving_out => {
                self.keep_copy(workspace, run, stored, StateSource::Outside).await?;
            }
            (_, Some(stored)) => self.keep_copy(workspace, run, stored, StateSource::Pulled).await?,
            (_, None) => {}
        }
        self.claim_backend(workspace, &backend).await?;
        self.end_loss(workspace, run).await
    }

    async fn keep_copy(
        &mut self,
        workspace: &mut Workspace,
        run: &Run,
        stored: StoredState,
        source: StateSource,
    ) -> Result<()> {
        let state = State { run_id: Some(run.id.clone()), ..self.next_state(workspace, stored, source).await? };
        self.insert(&state).await?;
        let kind = if source == StateSource::Outside { "state.written_outside" } else { "state.pulled" };
        let details = json!({
            "version": state.id, "serial": state.serial, "lineage": state.lineage, "digest": state.digest,
            "replaced": workspace.state_id,
        });
        workspace.state_id = state.id;
        self.record(Event::new(kind, details).of_run(workspace, run)).await
    }
}

/// Some engines print a state with serial 0 for a backend that holds none.
fn read_found(bytes: &[u8]) -> Result<Option<StateFile>> {
    if bytes.trim_ascii().is_empty() {
        return Ok(None);
    }
    Ok(Some(parse(bytes)?).filter(|file| file.serial > 0 || !file.objects.is_empty()))
}

fn objects(file: Option<&StateFile>) -> BTreeSet<(&str, Option<&str>, bool, [u8; 32])> {
    let objects = file.into_iter().flat_map(|file| &file.objects);
    objects
        .map(|object| (object.address.as_str(), object.deposed.as_deref(), object.tainted, object.fingerprint))
        .collect()
}
