//! Connecting repositories.

mod sources;
mod sync;
mod webhooks;

use interlock_connectors::git::{Credentials, Location, Remote};
use interlock_protocol::api::{self, Done, NewRepo, RepoAccess, RepoChange};
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_store::{Db, OrgId, Repo, RepoId, Vault, random_hex};
use serde_json::json;
pub(crate) use sources::{Source, missing_branch};
pub(crate) use sync::{FetchLocks, follows_same_source};

use crate::work::Event;
use crate::{Actor, Control, Error, Result, blocking};

impl Control {
    /// Refuses a repository that cannot be reached, so that a mistake shows here and not in a later run.
    pub async fn repo_add(&self, actor: &Actor, new: NewRepo) -> Result<api::Repo> {
        actor.require(Permission::Administer)?;
        names::check_name(&new.name)?;
        let (location, credentials) = Location::parse(&new.url)?;
        let remote = Remote { location, credentials, host_key: None, allowed: self.allowed_addresses().await? };
        let remote = probed(with_access(remote, new.access)?).await?;

        let mut work = self.work(actor).await?;
        if work.repo_named(&actor.org.id, &new.name).await?.is_some() {
            return Err(Error::name_taken("repository", &new.name));
        }
        let (vault, id, secret) = (work.vault().await?, RepoId::generate(), random_hex::<32>());
        let repo = Repo {
            org_id: actor.org.id.clone(),
            name: new.name,
            url: remote.location.to_string(),
            credentials: seal_credentials(&vault, &id, &remote)?,
            host_key: remote.host_key,
            webhook_secret: vault.seal_json(&webhook_purpose(&id), &secret)?,
            fetch_started_at: None,
            fetched_at: None,
            error: None,
            failed_at: None,
            created_at: work.now,
            id,
        };
        work.insert(&repo).await?;
        work.record(Event::new("repo.added", json!({"name": repo.name, "url": repo.url, "host_key": repo.host_key})))
            .await?;
        work.commit().await?;
        Ok(api::Repo { webhook_secret: Some(secret), ..self.repo_view(repo) })
    }

    /// The address cannot change: that would move workspaces to other code without a second person.
    pub async fn repo_update(&self, actor: &Actor, name: &str, change: RepoChange) -> Result<api::Repo> {
        actor.require(Permission::Administer)?;
        let repo = named(&self.store.read(), &actor.org.id, name).await?;
        let access = &change.access;
        let new_credentials = access.token.is_some() || access.ssh_key.is_some();
        let needs_probe = new_credentials || access.host_key.is_some();
        let remote = with_access(self.remote(&repo).await?, change.access)?;
        let remote = if needs_probe { probed(remote).await? } else { remote };

        let mut work = self.work(actor).await?;
        let (vault, mut repo) = (work.vault().await?, work.get(&repo.id).await?);
        let access = |repo: &Repo| json!({"host_key": repo.host_key, "has_credentials": repo.credentials.is_some()});
        let before = access(&repo);
        repo.credentials = seal_credentials(&vault, &repo.id, &remote)?;
        repo.host_key = remote.host_key;
        let secret = change.rotate_webhook_secret.then(random_hex::<32>);
        if let Some(secret) = &secret {
            repo.webhook_secret = vault.seal_json(&webhook_purpose(&repo.id), secret)?;
        }
        work.update(&repo).await?;
        let details = json!({
            "name": name, "new_credentials": new_credentials, "host_key": repo.host_key,
            "new_webhook_secret": secret.is_some(), "before": before, "after": access(&repo),
        });
        work.record(Event::new("repo.updated", details)).await?;
        work.commit().await?;
        Ok(api::Repo { webhook_secret: secret, ..self.repo_view(repo) })
    }

    pub async fn repo_remove(&self, actor: &Actor, name: &str) -> Result<Done> {
        actor.require(Permission::Administer)?;
        let mut work = self.work(actor).await?;
        let repo = named(&work, &actor.org.id, name).await?;
        if let Some(workspace) = work.workspaces_of_repo(&repo.id).await?.first() {
            let message = format!("The workspace {} uses {name}. Move or delete it first.", workspace.name);
            return Err(Error::Conflict(message));
        }
        work.delete(&repo).await?;
        work.record(Event::new("repo.removed", json!({"name": name, "url": repo.url}))).await?;
        work.commit().await?;
        self.remove_mirror(&repo.id).await;
        Ok(Done { message: format!("The repository {name} is removed.") })
    }

    pub async fn repos(&self, actor: &Actor) -> Result<Vec<api::Repo>> {
        actor.require(Permission::Read)?;
        Ok(self.store.read().repos(&actor.org.id).await?.into_iter().map(|repo| self.repo_view(repo)).collect())
    }

    pub async fn repo(&self, actor: &Actor, name: &str) -> Result<api::Repo> {
        actor.require(Permission::Read)?;
        Ok(self.repo_view(named(&self.store.read(), &actor.org.id, name).await?))
    }

    pub async fn repo_sync(&self, actor: &Actor, name: &str) -> Result<api::Repo> {
        actor.require(Permission::Operate)?;
        self.sync(&named(&self.store.read(), &actor.org.id, name).await?.id).await?;
        self.repo(actor, name).await
    }

    /// For a repository whose record is gone. It waits for a fetch that is under way.
    pub(crate) async fn erase_mirror(&self, repo: &RepoId) -> Result<()> {
        self.remove_mirror(repo).await;
        match self.mirror_directory(repo).exists() {
            true => Err(Error::internal(format!("the mirror of {repo} cannot be removed"))),
            false => Ok(()),
        }
    }

    pub(crate) async fn remote(&self, repo: &Repo) -> Result<Remote> {
        let vault = self.store.vault(&repo.org_id).await?;
        let credentials =
            repo.credentials.as_ref().map(|sealed| vault.open_json(&credentials_purpose(&repo.id), sealed));
        Ok(Remote {
            location: Location::parse(&repo.url)?.0,
            credentials: credentials.transpose()?,
            host_key: repo.host_key.clone(),
            allowed: self.allowed_addresses().await?,
        })
    }

    fn repo_view(&self, repo: Repo) -> api::Repo {
        api::Repo {
            webhook_url: format!("{}/api/v1/webhooks/{}", self.public_url(), repo.id),
            webhook_secret: None,
            name: repo.name,
            url: repo.url,
            fetched_at: repo.fetched_at,
            error: repo.error,
            created_at: repo.created_at,
        }
    }
}

pub(crate) async fn named(db: &Db<'_>, org: &OrgId, name: &str) -> Result<Repo> {
    db.repo_named(org, name).await?.ok_or_else(|| Error::no_such("repository", name, "repo list"))
}

fn with_access(remote: Remote, access: RepoAccess) -> Result<Remote> {
    let invalid = |message: &str| Err(Error::Invalid(message.to_owned()));
    let credentials = match (access.token, access.ssh_key) {
        (Some(_), _) if remote.location.is_ssh() => {
            return invalid("An SSH address takes a key, not a token. Give --ssh-key-file.");
        }
        (_, Some(_)) if !remote.location.is_ssh() => {
            return invalid("Only an SSH address takes a key. For HTTPS, give --token-stdin.");
        }
        (Some(token), _) => Some(Credentials::Token { username: access.username, token }),
        (_, Some(private_key)) => Some(Credentials::SshKey { private_key, passphrase: access.ssh_passphrase }),
        _ if access.username.is_some() || access.ssh_passphrase.is_some() => {
            return invalid("A user name goes with a token, and a passphrase with a key. Give both together.");
        }
        _ => remote.credentials,
    };
    Ok(Remote { credentials, host_key: access.host_key.or(remote.host_key), ..remote })
}

async fn probed(remote: Remote) -> Result<Remote> {
    blocking(move || Ok(remote.probe().map(|_| remote.clone())?)).await
}

fn seal_credentials(vault: &Vault, repo: &RepoId, remote: &Remote) -> Result<Option<Vec<u8>>> {
    Ok(remote
        .credentials
        .as_ref()
        .map(|credentials| vault.seal_json(&credentials_purpose(repo), credentials))
        .transpose()?)
}

fn credentials_purpose(repo: &RepoId) -> String {
    format!("credentials of {repo}")
}

fn webhook_purpose(repo: &RepoId) -> String {
    format!("webhook secret of {repo}")
}
