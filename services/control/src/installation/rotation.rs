//! Rotating keys. Each rotation is one transaction with its audit events, so there is no halfway.

use interlock_protocol::api::identity::KeyStatus;
use interlock_protocol::api::installation::{KeyKind, Rotated, Rotation};
use interlock_protocol::audit_chain::{KEY_ROTATED, Succession};
use interlock_rules::installation::master_key::Next;
use interlock_store::pools::RunnerToken;
use interlock_store::{Job, Org, OrgId, Signal, TokenKind};
use serde_json::json;

use super::Admin;
use super::keys::{judge_file, key_owners, master_key};
use crate::access::Audience;
use crate::work::{Event, Work};
use crate::{Control, Error, Result};

const ROTATED: &str = "key.rotated";

impl Control {
    pub async fn key_rotate(&self, admin: &Admin, Rotation { kind, org, leaked }: Rotation) -> Result<Rotated> {
        let is_per_org = matches!(kind, KeyKind::Data | KeyKind::Audit);
        if org.is_some() && !is_per_org {
            return Err(Error::Invalid(format!(
                "The {kind} key is the whole installation's. Leave out the organization."
            )));
        }
        if leaked && (is_per_org || kind == KeyKind::Master) {
            return Err(Error::Invalid(format!(
                "The {kind} key rotates in one way only, leaked or not. Leave out --leaked."
            )));
        }
        let message = match kind {
            KeyKind::Master => self.rotate_master_key(admin).await?,
            KeyKind::Data | KeyKind::Audit => self.rotate_own_keys(admin, kind, org.as_deref()).await?,
            KeyKind::Tokens => self.rotate_token_key(admin, leaked).await?,
            KeyKind::Issuer => self.rotate_issuer_key(admin, leaked).await?,
        };
        let own = &admin.caller().token;
        let needs_token = kind == KeyKind::Tokens && leaked && *own.kind != TokenKind::Browser;
        let token =
            needs_token.then(|| self.signer.sign(Audience::Api, own.id.as_str(), own.expires_at)).transpose()?;
        Ok(Rotated { kind, message, token })
    }

    async fn rotate_master_key(&self, admin: &Admin) -> Result<String> {
        let mut work = self.admin_work(admin).await?;
        let standing = self.store.master_key_standing().await?;
        let given = judge_file(&standing, |file| match file.next() {
            Ok(Next::Take(fingerprint)) => Ok(Some(fingerprint.to_owned())),
            Ok(Next::Make) => Ok(None),
            Err(refusal) => Err(refusal.to_string()),
        });
        let new = match given.flatten().map_err(Error::Conflict)? {
            Some(fingerprint) => fingerprint,
            None => self.store.make_master_key(&work).await?,
        };
        let old = master_key(standing)?;
        self.store.switch_master_key(&mut work, &new).await?;
        work.record(Event::new(ROTATED, json!({"key": KeyKind::Master, "from": old.fingerprint, "to": new}))).await?;
        work.commit().await?;

        let to_do = match self.tidy_after_rotation().await {
            Ok(files) if !files.is_empty() => format!(
                "Copy {} to where you keep the master key. Backups from before now need the old key, which is in {}: move that file away from the server.",
                old.file,
                files.join(" and ")
            ),
            tidied => {
                if let Err(error) = tidied {
                    tracing::error!(error = error.cause(), "cannot tidy up after a rotation");
                }
                let advice = master_key(self.store.master_key_standing().await?)?.advice;
                advice.unwrap_or_else(|| "Keep the old key for the backups of its time.".to_owned())
            }
        };
        Ok(format!("The master key is now {new}. {to_do}"))
    }

    async fn rotate_own_keys(&self, admin: &Admin, kind: KeyKind, only: Option<&str>) -> Result<String> {
        let mut work = self.admin_work(admin).await?;
        let (installation, mut owners) = (work.org.clone(), key_owners(&work).await?);
        owners.retain(|org| only.is_none_or(|name| name == org.name));
        if owners.is_empty() {
            return Err(Error::no_such("organization", only.unwrap_or_default(), "admin org list"));
        }
        for org in owners {
            work.rotate_key_of(org, kind, &installation).await?;
        }
        work.org = installation;
        work.record(Event::new(ROTATED, json!({"key": kind, "org": only}))).await?;
        work.commit().await?;
        let whose = only.unwrap_or("every organization and of the installation");
        Ok(match kind {
            KeyKind::Data => format!(
                "The data key of {whose} is new, and seals what is written from now on. What is stored stays under its earlier key."
            ),
            _ => format!(
                "The audit key of {whose} is new. Exports from now on verify with the old key and with the new one."
            ),
        })
    }

    async fn rotate_issuer_key(&self, admin: &Admin, leaked: bool) -> Result<String> {
        let mut fresh = vec![self.prepare_identity_key().await?];
        if leaked {
            // The next key was kept in the same place, so it goes too.
            fresh.push(self.prepare_identity_key().await?);
        }
        let (mut work, mut keys) = (self.admin_work(admin).await?, Vec::new());
        for key in fresh {
            keys = crate::identity::rotate_keys(&mut work, key, leaked).await?;
        }
        let current =
            keys.into_iter().find(|key| key.status == KeyStatus::Current).map(|key| key.id).unwrap_or_default();
        work.record(Event::new(ROTATED, json!({"key": KeyKind::Issuer, "to": current, "leaked": leaked}))).await?;
        work.commit().await?;
        let old = if leaked {
            "The old keys are withdrawn"
        } else {
            "The old key stays published until its tokens have expired"
        };
        Ok(format!(
            "{current} signs the tokens of jobs now. {old}. If a cloud has a copy of the key set, renew that copy."
        ))
    }

    async fn rotate_token_key(&self, admin: &Admin, leaked: bool) -> Result<String> {
        let mut work = self.admin_work(admin).await?;
        let number = self.store.add_token_key(&mut work).await?;
        work.record(Event::new(ROTATED, json!({"key": KeyKind::Tokens, "number": number, "leaked": leaked}))).await?;
        if leaked {
            work.end_every_token(admin).await?;
        }
        work.commit().await?;
        self.store.installation_vault().await?;
        Ok(match leaked {
            true => format!(
                "Key {number} alone signs tokens now. Every sign-in, service token and pool token has ended: sign in again, and make new ones."
            ),
            false => format!("Key {number} signs tokens from now on. Those that exist keep working."),
        })
    }
}

impl Work<'_> {
    async fn rotate_key_of(&mut self, org: Org, kind: KeyKind, installation: &Org) -> Result<()> {
        let store = &self.control.store;
        self.org = org.clone();
        if kind == KeyKind::Audit {
            let (last, prev) = self.audit_head(&org.id).await?;
            let keys = store.add_audit_key(self, &org.id, last + 1).await?;
            return self
                .record(Event::new(KEY_ROTATED, json!(Succession::new(&org.name, last + 1, &prev, &keys))))
                .await;
        }
        let number = store.add_data_key(self, &org.id).await?;
        if org.id != installation.id {
            self.record(Event::new(ROTATED, json!({"key": kind, "number": number}))).await?;
        }
        Ok(())
    }

    async fn end_every_token(&mut self, admin: &Admin) -> Result<()> {
        if self.active_jobs().await?.iter().any(Job::is_live_apply) {
            let message =
                "An apply is running, and could not save its state without its token. Try again when it has ended.";
            return Err(Error::Conflict(message.to_owned()));
        }
        self.control.store.destroy_old_token_keys(self).await?;
        self.delete_tokens_but(&admin.caller().token.id).await?;
        self.revoke_runner_tokens(None).await?;
        self.signal(Signal::Queue);
        for org in self.every_org().await? {
            self.revoke_runner_tokens(Some(&org.id)).await?;
            self.org = org;
            self.record(Event::new(ROTATED, json!({"key": KeyKind::Tokens, "leaked": true}))).await?;
        }
        Ok(())
    }

    /// Their key is gone, so they must neither be listed as in force nor keep their names.
    async fn revoke_runner_tokens(&mut self, owner: Option<&OrgId>) -> Result<()> {
        for pool in self.pools(owner).await?.into_iter().filter(|pool| pool.org_id.as_ref() == owner) {
            for token in self.runner_tokens(&pool.id).await? {
                if token.revoked_at.is_none() && !token.is_built_in() {
                    let revoked = RunnerToken { revoked_at: Some(self.now), ..token };
                    self.update(&revoked).await?;
                }
            }
        }
        Ok(())
    }
}
