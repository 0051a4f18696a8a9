//! Making and ending a connection. Credentials are tried before they are kept.

use interlock_connectors::forge::{Access, Check, Forge, Kind, Overrides, Project};
use interlock_connectors::git::Credentials;
use interlock_protocol::api::forges::{NewForge, WebhookState};
use interlock_rules::forges::DEFAULT_STATUS_NAME;
use interlock_rules::names;
use interlock_store::forges::{Connection, ForgeId};
use interlock_store::{Json, Repo, Word};
use serde_json::json;

use super::calls::{access_purpose, client_kind, project_of, stored_kind};
use super::reports::catch_up;
use crate::work::{Event, Work};
use crate::{Control, Error, Result, blocking};

/// Settings that the forge has just accepted.
pub(crate) struct Tried {
    /// The connection that they change.
    over: Option<ForgeId>,
    project: Project,
    access: Access,
    has_new_credentials: bool,
    check: Check,
    status_name: String,
    installs_webhook: bool,
    /// Where git reaches the repository at the forge itself.
    pub git_credentials: Option<Credentials>,
}

impl Control {
    pub(crate) async fn try_forge(&self, clone_url: &str, new: NewForge, old: Option<Connection>) -> Result<Tried> {
        let project = project(clone_url, &new, old.as_ref())?;
        let given = access(&new, project.kind)?;
        let has_new_credentials = given.is_some();
        let access = match (given, &old) {
            (Some(access), _) => access,
            (None, Some(old)) => self.access_of(old).await?,
            (None, None) => {
                return Err(invalid(
                    "The forge needs credentials: a token (--token-stdin), or a GitHub App's ID (--app-id) and private \
                     key (--app-key-file).",
                ));
            }
        };
        let status_name = new.status_name.or_else(|| old.as_ref().map(|old| old.status_name.clone()));
        let status_name = status_name.unwrap_or_else(|| DEFAULT_STATUS_NAME.to_owned());
        names::check_name(&status_name)?;
        let installs_webhook = new.install_webhook.unwrap_or(old.as_ref().is_none_or(|old| old.installs_webhook));

        let (allowed, serves) = (self.allowed_addresses().await?, project.serves(clone_url));
        let over = old.map(|old| old.id);
        blocking(move || {
            let forge = Forge::open(&project, &access, &allowed)?;
            let check = forge.check(installs_webhook)?;
            let git_credentials = serves.then(|| forge.git_credentials()).transpose()?;
            Ok(Tried {
                over,
                project,
                access,
                has_new_credentials,
                check,
                status_name,
                installs_webhook,
                git_credentials,
            })
        })
        .await
    }
}

impl Work<'_> {
    pub(crate) async fn connect_forge(&mut self, repo: &Repo, tried: Tried) -> Result<()> {
        let old = self.forge_connection(&repo.id).await?;
        if old.as_ref().map(|old| &old.id) != tried.over.as_ref() || self.find(&repo.id).await?.is_none() {
            return Err(Error::Conflict(
                "Someone changed this connection meanwhile. Look at it, and try again.".into(),
            ));
        }
        let id = tried.over.unwrap_or_else(ForgeId::generate);
        let connection = Connection {
            org_id: repo.org_id.clone(),
            repo_id: Some(repo.id.clone()),
            kind: Word(stored_kind(tried.project.kind)),
            api_url: tried.project.api_url,
            path: tried.project.path,
            access: self.vault().await?.seal_json(&access_purpose(&id), &tried.access)?,
            is_app: tried.access.is_app(),
            account: tried.check.account.login,
            missing: Json(tried.check.missing),
            token_expires_at: tried.check.token_expires_at,
            status_name: tried.status_name,
            installs_webhook: tried.installs_webhook,
            webhook_url: old.as_ref().and_then(|old| old.webhook_url.clone()),
            webhook: Word(WebhookState::Manual),
            webhook_error: None,
            heard_at: old.as_ref().and_then(|old| old.heard_at),
            read_error: None,
            report_error: None,
            throttled_until: None,
            checked_at: self.now,
            connected_by: self.actor.clone(),
            created_at: old.as_ref().map_or(self.now, |old| old.created_at),
            id,
        };
        match old {
            Some(_) => self.update(&connection).await?,
            None => self.insert(&connection).await?,
        }
        self.install_webhook(&repo.id).await?;
        catch_up(self, &connection).await?;
        self.resume_lookups(&repo.id).await?;
        let details = json!({
            "repo": repo.name, "forge": *connection.kind, "api_url": connection.api_url, "project": connection.path,
            "account": connection.account, "is_app": connection.is_app, "new_credentials": tried.has_new_credentials,
            "status_name": connection.status_name, "installs_webhook": connection.installs_webhook,
        });
        self.record(Event::new(if old.is_some() { "forge.updated" } else { "forge.connected" }, details)).await
    }

    /// The credentials are kept until the webhook is removed, or that is given up.
    pub(crate) async fn disconnect_forge(&mut self, id: &ForgeId) -> Result<()> {
        let mut connection = self.get(id).await?;
        let Some(repo) = self.get_optional(connection.repo_id.as_ref()).await? else { return Ok(()) };
        connection.repo_id = None;
        self.update(&connection).await?;
        self.post_webhook(&repo.id, id).await?;
        self.close_pulls_of(&repo.id).await?;
        let details = json!({
            "repo": repo.name, "forge": *connection.kind, "api_url": connection.api_url, "project": connection.path,
        });
        self.record(Event::new("forge.disconnected", details)).await
    }
}

/// A connection stays with its project: its credentials must go nowhere else, and leaving takes a second person.
fn project(clone_url: &str, new: &NewForge, old: Option<&Connection>) -> Result<Project> {
    let old = old.map(project_of);
    let overrides = Overrides {
        kind: new.kind.map(client_kind).or(old.as_ref().map(|old| old.kind)),
        api_url: new.api_url.as_deref().or(old.as_ref().map(|old| old.api_url.as_str())),
        path: new.project.as_deref().or(old.as_ref().map(|old| old.path.as_str())),
    };
    let project = Project::derive(clone_url, overrides)?;
    match &old {
        Some(old) if *old != project => Err(Error::Conflict(format!(
            "The repository is connected to {} on {}. To connect it elsewhere, disconnect it first.",
            old.path,
            old.site()
        ))),
        _ => Ok(project),
    }
}

fn access(new: &NewForge, kind: Kind) -> Result<Option<Access>> {
    match (&new.token, &new.app_id, &new.app_private_key) {
        (None, None, None) => Ok(None),
        (Some(token), None, None) => Ok(Some(Access::token(token)?)),
        (Some(_), ..) => Err(invalid("Give the forge a token or a GitHub App, not both.")),
        _ if kind != Kind::GitHub => Err(invalid("Only GitHub has Apps. Give this forge a token (--token-stdin).")),
        (None, Some(id), Some(key)) => Ok(Some(Access::app(id, key)?)),
        _ => Err(invalid("A GitHub App needs both its ID (--app-id) and its private key (--app-key-file).")),
    }
}

fn invalid(message: &str) -> Error {
    Error::Invalid(message.to_owned())
}
