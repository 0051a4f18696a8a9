//! Checkpoints and exports.

use futures_util::{Stream, stream};
use interlock_protocol::api::{AuditKey, CheckpointQuery};
use interlock_protocol::audit_chain::{self, Checkpoint};
use interlock_rules::access::Permission;
use interlock_store::{Org, OrgId, clock};

use crate::{Actor, Control, Error, Result, page_size};

const EXPORT_BATCH: i64 = 1000;

impl Control {
    pub async fn audit_key(&self, actor: &Actor) -> Result<AuditKey> {
        actor.require(Permission::Read)?;
        self.audit_key_of(&actor.org.id).await
    }

    pub(crate) async fn audit_key_of(&self, org: &OrgId) -> Result<AuditKey> {
        let mut keys: Vec<String> =
            self.store.vault(org).await?.audit_keys().iter().rev().map(audit_chain::public_key).collect();
        Ok(AuditKey { key: keys.remove(0), earlier: keys })
    }

    /// A checkpoint of the newest event, for the caller to keep.
    pub async fn audit_checkpoint(&self, actor: &Actor) -> Result<Checkpoint> {
        actor.require(Permission::Read)?;
        self.sign_checkpoint(&actor.org, self.checkpoint_now(&actor.org).await?).await
    }

    /// Those that the server has stored.
    pub async fn audit_checkpoints(&self, actor: &Actor, query: &CheckpointQuery) -> Result<Vec<Checkpoint>> {
        actor.require(Permission::Read)?;
        Ok(self.store.read().audit_checkpoints(&actor.org.id, 0, query.before, page_size(query.limit)).await?)
    }

    /// Every event so far as JSON Lines, with the stored checkpoints in their places, and then the seal.
    pub async fn audit_export(&self, actor: &Actor) -> Result<impl Stream<Item = Result<String>> + use<>> {
        actor.require(Permission::Read)?;
        self.audit_export_of(&actor.org).await
    }

    pub(crate) async fn audit_export_of(&self, org: &Org) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let start = (self.clone(), org.clone(), self.checkpoint_now(org).await?, 1, 0);
        Ok(stream::try_unfold(start, |(control, org, seal, first, interim_before)| async move {
            if first > seal.seq {
                return Ok(None);
            }
            let (db, last) = (control.store.read(), seal.seq.min(first + EXPORT_BATCH - 1));
            // The last batch also takes any checkpoint beyond it that was signed before the export began. That shows
            // that the newest events were removed.
            let beyond = (last < seal.seq).then_some(last + 1);
            let mut interim = db.audit_checkpoints(&org.id, first, beyond, 2 * EXPORT_BATCH as u64).await?;
            interim.retain(|checkpoint| checkpoint.seq <= last || checkpoint.at < seal.at);
            let interim_count = interim_before + interim.len() as u64;
            let mut lines = String::new();
            for (seq, body) in db.audit_range(&org.id, first, last).await? {
                lines.extend([&body, "\n"]);
                while let Some(checkpoint) = interim.pop_if(|checkpoint| checkpoint.seq <= seq || seq == last) {
                    lines += &line(&checkpoint)?;
                }
            }
            if last == seal.seq {
                lines += &line(&control.sign_checkpoint(&org, seal.clone().sealing(interim_count)).await?)?;
            }
            drop(db);
            Ok(Some((lines, (control, org, seal, last + 1, interim_count))))
        }))
    }

    /// Keeps the index of each organization's log up to date, and stores a checkpoint if the log has grown.
    pub(crate) async fn tend_audit_logs(&self) {
        // A log that does not grow may still lack its index, so the first round looks at all.
        let mut is_first = true;
        loop {
            tokio::time::sleep(self.settings.checkpoint_interval).await;
            let db = self.store.read();
            let orgs = if is_first { db.every_key_holder().await } else { db.orgs_due_for_checkpoint().await };
            let orgs = orgs.map_err(Error::from);
            is_first &= orgs.is_err();
            for org in orgs.inspect_err(|error| error.log("cannot list organizations")).unwrap_or_default() {
                if let Err(error) = self.tend_audit_log(&org).await {
                    error.log(&format!("cannot store an audit checkpoint of {}", org.name));
                }
            }
        }
    }

    async fn tend_audit_log(&self, org: &Org) -> Result<()> {
        let checkpoint = self.checkpoint_now(org).await?;
        self.store.index_audit_names(&org.id, checkpoint.seq).await?;
        if self.store.read().audit_checkpoints(&org.id, checkpoint.seq, None, 1).await?.is_empty() {
            let checkpoint = self.sign_checkpoint(org, Checkpoint { at: clock::now(), ..checkpoint }).await?;
            let mut tx = self.store.begin_in(&org.id).await?;
            // Another server may have been quicker.
            if tx.audit_checkpoints(&org.id, checkpoint.seq, None, 1).await?.is_empty() {
                tx.keep_checkpoint(&org.id, checkpoint).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// The time is taken first, so the checkpoint covers every event that was committed by then.
    async fn checkpoint_now(&self, org: &Org) -> Result<Checkpoint> {
        let at = clock::now();
        let (seq, head) = self.store.read().audit_head(&org.id).await?;
        Ok(Checkpoint::interim(&org.name, seq, &head, at))
    }

    pub(super) async fn sign_checkpoint(&self, org: &Org, checkpoint: Checkpoint) -> Result<Checkpoint> {
        let key = self.store.vault(&org.id).await?.audit_key_at(checkpoint.seq);
        Ok(checkpoint.signed(&key)?)
    }
}

fn line(checkpoint: &Checkpoint) -> Result<String> {
    Ok(serde_json::to_string(checkpoint)? + "\n")
}
