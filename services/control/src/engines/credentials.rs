//! Credentials for private registries and modules. They leave the server only in a job.

use interlock_connectors::git::{Credentials, GitError, Login, public_keys};
use interlock_protocol::api::Done;
use interlock_protocol::api::engines::{Credential, CredentialKind, SetCredential};
use interlock_protocol::runner::SourceLogin;
use interlock_rules::access::Permission;
use interlock_rules::engines;
use interlock_store::engines::{CredentialId, Model as Stored};
use interlock_store::{Json, Word};
use serde_json::json;

use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

/// Every plan carries them all.
const MAX_CREDENTIALS: usize = 100;
const MAX_SECRET_BYTES: usize = 16 << 10;
/// How the Base64 of a key in OpenSSH's format begins when its cipher is `none`.
const OPEN_KEY_START: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU";

impl Control {
    pub async fn credentials(&self, actor: &Actor) -> Result<Vec<Credential>> {
        actor.require(Permission::Administer)?;
        Ok(self.store.read().source_credentials(&actor.org.id).await?.into_iter().map(view).collect())
    }

    /// Plans stay as they are, since they have sealed what they fetched.
    pub async fn credential_set(&self, actor: &Actor, new: SetCredential) -> Result<Credential> {
        actor.require(Permission::Administer)?;
        let (kind, host) = (new.kind, host(new.kind, &new.host)?);
        let (secret, host_keys) = (secret(&new)?, host_keys(&new)?);

        let mut work = self.work(actor).await?;
        let all = work.source_credentials(&actor.org.id).await?;
        let old = all.iter().find(|old| *old.kind == kind && old.host == host);
        match old {
            Some(old) => work.delete(old).await?,
            None if all.len() >= MAX_CREDENTIALS => {
                let message = format!("An organization has at most {MAX_CREDENTIALS} credentials. Remove one first.");
                return Err(Error::Conflict(message));
            }
            None => {}
        }
        let id = CredentialId::generate();
        let stored = Stored {
            org_id: actor.org.id.clone(),
            kind: Word(kind),
            host,
            secret: work.vault().await?.seal_json(&purpose(&id), &secret)?,
            host_keys: Json(host_keys),
            updated_by: actor.name().to_owned(),
            updated_at: work.now,
            id,
        };
        work.insert(&stored).await?;
        let (before, after) = (old.cloned().map(view), view(stored));
        let details = json!({"kind": kind, "host": after.host, "before": before, "after": after});
        work.record(Event::new("credential.set", details)).await?;
        work.commit().await?;
        Ok(after)
    }

    pub async fn credential_remove(&self, actor: &Actor, kind: &str, given_host: &str) -> Result<Done> {
        actor.require(Permission::Administer)?;
        let mut work = self.work(actor).await?;
        let is_meant = |old: &Stored| {
            old.kind.0.as_ref() == kind && host(*old.kind, given_host).is_ok_and(|host| host == old.host)
        };
        let old = work.source_credentials(&actor.org.id).await?.into_iter().find(is_meant);
        let old =
            old.ok_or_else(|| Error::no_such("credential", &format!("{kind} {given_host}"), "credential list"))?;
        work.delete(&old).await?;
        let message = format!("The {kind} credential for {} is removed.", old.host);
        let details = json!({"kind": kind, "host": old.host, "before": view(old.clone()), "after": null});
        work.record(Event::new("credential.removed", details)).await?;
        work.commit().await?;
        Ok(Done { message })
    }
}

impl Work<'_> {
    pub(super) async fn source_logins(&self, with_git: bool) -> Result<Vec<SourceLogin>> {
        let (vault, mut logins) = (self.vault().await?, Vec::new());
        let all = self.source_credentials(&self.org.id).await?;
        for stored in all.into_iter().filter(|stored| with_git || *stored.kind == CredentialKind::Registry) {
            let (secret, host): (Credentials, _) =
                (vault.open_json(&purpose(&stored.id), &stored.secret)?, stored.host);
            logins.push(match (*stored.kind, secret.login()?) {
                (CredentialKind::Registry, Login::Token { token, .. }) => SourceLogin::Registry { host, token },
                (_, Login::Token { username, token }) => SourceLogin::GitHttps { host, username, token },
                (_, Login::SshKey { private_key, .. }) => {
                    SourceLogin::GitSsh { host, private_key, host_keys: stored.host_keys.0 }
                }
            });
        }
        Ok(logins)
    }
}

fn host(kind: CredentialKind, given: &str) -> Result<String> {
    let usual_port = if kind == CredentialKind::GitSsh { 22 } else { 443 };
    engines::host(given, usual_port).map_err(|error| Error::Invalid(error.to_string()))
}

fn secret(new: &SetCredential) -> Result<Credentials> {
    if new.username.is_some() && new.kind != CredentialKind::GitHttps {
        return invalid("Only git-https takes a user name. Leave it out.");
    } else if new.secret.len() + new.username.as_deref().map_or(0, str::len) > MAX_SECRET_BYTES {
        return invalid("This is too long for a token or a key. Check that you gave the right file.");
    }
    let secret = match new.kind {
        CredentialKind::GitSsh => Credentials::SshKey { private_key: new.secret.clone(), passphrase: None },
        _ => Credentials::Token { username: new.username.clone(), token: new.secret.clone() },
    };
    match secret.login() {
        Err(GitError::InvalidCredentials(why)) => invalid(&format!("The credential cannot be used: {why}.")),
        Ok(Login::SshKey { private_key, .. }) if has_passphrase(&private_key) => {
            invalid("The key has a passphrase, which nobody could type. Give a deploy key that has none.")
        }
        login => Ok(login.map(|_| secret)?),
    }
}

fn has_passphrase(key: &str) -> bool {
    key.contains("ENCRYPTED") || key.contains("BEGIN OPENSSH") && !key.contains(OPEN_KEY_START)
}

fn host_keys(new: &SetCredential) -> Result<Vec<String>> {
    match (new.kind, public_keys(new.host_key.as_deref().unwrap_or_default()).unwrap_or_default()) {
        (CredentialKind::GitSsh, keys) if keys.is_empty() => invalid(
            "git-ssh needs the host's whole public key (--host-key), not its fingerprint. Give the output of \
             `ssh-keyscan HOST`, once you have compared it with what the host's operator publishes.",
        ),
        (CredentialKind::GitSsh, keys) => Ok(keys),
        _ if new.host_key.is_some() => invalid("Only git-ssh takes a host key. Leave it out."),
        (_, none) => Ok(none),
    }
}

fn invalid<T>(message: &str) -> Result<T> {
    Err(Error::Invalid(message.to_owned()))
}

/// The user name stays with the secret, since some hosts take the token in its place.
fn view(stored: Stored) -> Credential {
    let Stored { kind, host, host_keys, updated_by, updated_at, .. } = stored;
    Credential { kind: *kind, host, host_keys: host_keys.0, updated_by, updated_at }
}

fn purpose(id: &CredentialId) -> String {
    format!("source credential {id}")
}
