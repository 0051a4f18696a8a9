//! Copies each state that has no copy on record. A copy is recorded after it is stored, so a crash in between costs a
//! duplicate and never leaves a gap.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_connectors::escrow::{Recipients, Shelf, sha256};
use interlock_rules::escrow::layout::{CopyName, DESCRIPTION_ENDING, STATE_ENDING};
use interlock_store::clock;
use interlock_store::escrow::{CopyFile, CopyFiles, Escrow, StateCopy};
use interlock_store::uses::Feature;
use interlock_store::{BlobKind, Json, OrgId, Signal, State, StateStanding, StoreError, Workspace};

use super::description::describe;
use super::rounds::Rounds;
use super::status::footprint;
use super::still;
use crate::outbox::pause_after;
use crate::{Control, Error, Result, blocking};

const LOOK_EVERY: Duration = Duration::from_secs(5);
/// Every audit event is a reason to look, and they come in bursts.
const LEAST_PAUSE: Duration = Duration::from_millis(250);
/// After so many earlier versions, the current states get their turn again.
const BATCH: u64 = 20;

impl Control {
    /// Runs until it is dropped. A place that hangs delays no other organization.
    pub(crate) async fn tend_escrow(&self) {
        let (mut subscription, mut rounds) = (self.store.subscribe(), Rounds::default());
        loop {
            self.until_used(Feature::Escrow).await;
            if let Err(error) = rounds.start_due(self).await {
                error.log("cannot list the escrows");
            }
            tokio::time::sleep(LEAST_PAUSE).await;
            let _ = tokio::time::timeout(LOOK_EVERY, subscription.any_of(&[Signal::Outbox])).await;
        }
    }

    /// Says whether it has caught up with the current states, and with all that were written `since`.
    pub(super) async fn attempt_escrow(&self, escrow: &Escrow, since: Option<DateTime<Utc>>) -> bool {
        let caught_up = self.catch_up(escrow, since).await;
        let noted = match &caught_up {
            Ok(()) => self.check_escrow_if_due(escrow).await,
            // The place is not at fault, so the next attempt is not put off.
            Err(error) if error.is_outage() => Err(error.clone()),
            Err(error) => {
                tracing::warn!(org = %escrow.org_id, error = error.cause(), "a copy to escrow failed");
                self.note_escrow_attempt(escrow, Some(error.to_string())).await
            }
        };
        if let Err(error) = noted {
            error.log(&format!("cannot tend the escrow of {}", escrow.org_id));
        }
        caught_up.is_ok()
    }

    async fn catch_up(&self, escrow: &Escrow, since: Option<DateTime<Utc>>) -> Result<()> {
        loop {
            let due = self.states_due(&escrow.org_id, since).await?;
            if due.is_empty() {
                return if escrow.error.is_some() { self.note_escrow_attempt(escrow, None).await } else { Ok(()) };
            }
            let shelf = self.open_shelf(&escrow.org_id, &escrow.setting).await?;
            for state in due {
                // Recipients who were dropped get nothing more.
                if still(&self.store.read(), escrow).await?.is_none() {
                    return Ok(());
                }
                let workspace = self.store.read().get(&state.workspace_id).await?;
                let files = self.copy_state(escrow, &shelf, &workspace, &state).await?;
                self.record_copy(escrow, &workspace, &state, files).await?;
            }
        }
    }

    /// Current states come first. One is due again when its copy describes the workspace as it no longer is.
    async fn states_due(&self, org: &OrgId, since: Option<DateTime<Utc>>) -> Result<Vec<State>> {
        let db = self.store.read();
        let settings: HashMap<_, _> =
            db.workspaces(org).await?.into_iter().map(|one| (one.id, one.settings_version)).collect();
        let is_outdated =
            |copy: &StateCopy| settings.get(&copy.workspace_id).is_some_and(|now| *now != copy.settings_version);
        let current = db.current_state_copies(org).await?.into_iter();
        let due: Vec<State> =
            current.filter(|(_, copy)| copy.as_ref().is_none_or(is_outdated)).map(|(state, _)| state).collect();
        Ok(if due.is_empty() { db.states_to_copy(org, since, BATCH).await? } else { due })
    }

    /// `None` if the server cannot read its own blob.
    async fn copy_state(
        &self,
        escrow: &Escrow,
        shelf: &Shelf,
        workspace: &Workspace,
        state: &State,
    ) -> Result<Option<CopyFiles>> {
        let plain = match self.store.vault(&escrow.org_id).await?.get(BlobKind::State, &state.digest).await {
            Err(StoreError::MissingBlob(_) | StoreError::Damaged(_)) => return Ok(None),
            read => read?,
        };
        let recipients = Recipients::parse(&escrow.setting.recipients)?;
        let (footprint, (mut state_file, encrypted_state), recipients) =
            blocking(move || Ok((footprint(&plain), encrypt(&recipients, &plain)?, recipients))).await?;
        let description = describe(&self.store.read(), workspace, state, &state_file.plain_sha256).await?;
        let text = serde_json::to_string_pretty(&description)? + "\n";
        let (mut description_file, encrypted_description) = encrypt(&recipients, text.as_bytes())?;

        let name = CopyName {
            org: &description.org,
            workspace: &workspace.name,
            is_set_aside: *state.standing != StateStanding::Version,
            written_at: state.created_at,
            number: state.number,
            serial: state.serial,
            objects: state.resources,
            copied_at: clock::now(),
            sha256: &state_file.encrypted_sha256,
        };
        let stem = name.stem();
        (state_file.name, description_file.name) =
            (format!("{stem}{STATE_ENDING}"), format!("{stem}{DESCRIPTION_ENDING}"));
        shelf.add(&state_file.name, encrypted_state).await?;
        shelf.add(&description_file.name, encrypted_description).await?;
        Ok(Some(CopyFiles { state: state_file, description: description_file, footprint }))
    }

    async fn record_copy(
        &self,
        seen: &Escrow,
        workspace: &Workspace,
        state: &State,
        files: Option<CopyFiles>,
    ) -> Result<()> {
        let mut tx = self.store.begin_in(&seen.org_id).await?;
        let Some(escrow) = still(&tx, seen).await? else { return Ok(()) };
        let earlier = tx.state_copy(&state.id).await?;
        if let Some(earlier) = &earlier {
            // Another server has copied it meanwhile, and described the workspace as it was later.
            if earlier.settings_version > workspace.settings_version {
                return Ok(());
            }
            tx.delete(earlier).await?;
        }
        let copy = StateCopy {
            state_id: state.id.clone(),
            org_id: escrow.org_id.clone(),
            workspace_id: workspace.id.clone(),
            settings_version: workspace.settings_version,
            files: files.map(Json).or(earlier.and_then(|earlier| earlier.files)),
            created_at: clock::now(),
        };
        tx.insert(&copy).await?;
        tx.update(&Escrow { attempts: 0, error: None, ..escrow }).await?;
        Ok(tx.commit().await?)
    }

    async fn note_escrow_attempt(&self, seen: &Escrow, error: Option<String>) -> Result<()> {
        let mut tx = self.store.begin_in(&seen.org_id).await?;
        let Some(escrow) = still(&tx, seen).await? else { return Ok(()) };
        let (attempts, due_at) = match (&error, escrow.attempts.saturating_add(1)) {
            (Some(_), attempts) => (attempts, clock::now() + pause_after(attempts)),
            (None, _) => (0, escrow.due_at),
        };
        tx.update(&Escrow { attempts, error, due_at, ..escrow }).await?;
        Ok(tx.commit().await?)
    }
}

/// The record is still without its name, which depends on the encrypted bytes.
fn encrypt(recipients: &Recipients, plain: &[u8]) -> Result<(CopyFile, Vec<u8>)> {
    let encrypted = recipients.encrypt(plain).map_err(Error::internal)?;
    let (encrypted_sha256, plain_sha256) = (sha256(&encrypted), sha256(plain));
    Ok((CopyFile { name: String::new(), bytes: encrypted.len() as u64, encrypted_sha256, plain_sha256 }, encrypted))
}
