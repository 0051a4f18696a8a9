//! Repositories: their credentials and their webhooks.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::forges::{ForgeHealth, WebhookState};
use interlock_protocol::api::{NewRepo, Repo, RepoAccess, RepoChange};
use interlock_rules::access::Permission;

use super::notice::Outcome;
use super::shell::{Area, Shell};
use crate::fields::Fields;
use crate::pages::forges;
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/repositories", list),
        get("/orgs/{org}/settings/new-repository", new),
        post("/orgs/{org}/settings/new-repository", add),
        get("/orgs/{org}/settings/repositories/{repo}", show),
        post("/orgs/{org}/settings/repositories/{repo}/sync", sync),
        post("/orgs/{org}/settings/repositories/{repo}/access", set_access),
        post("/orgs/{org}/settings/repositories/{repo}/webhook-secret", rotate_secret),
        post("/orgs/{org}/settings/repositories/{repo}/remove", remove),
    ]
}

#[derive(Template)]
#[template(path = "settings/repos.html")]
struct RepoList<'a> {
    shell: &'a Shell<'a>,
    repos: Vec<Repo>,
}

#[derive(Template)]
#[template(path = "settings/new_repo.html")]
struct NewRepoPage<'a> {
    shell: &'a Shell<'a>,
    /// The address that was sent, without any credentials in it.
    typed_url: String,
}

#[derive(Template)]
#[template(path = "settings/repo.html")]
struct RepoPage<'a> {
    shell: &'a Shell<'a>,
    repo: &'a Repo,
    url: String,
    workspaces: usize,
}

impl RepoPage<'_> {
    fn installs_webhook(&self) -> bool {
        self.repo.forge.as_ref().is_some_and(|forge| forge.webhook != WebhookState::Manual)
    }
}

async fn list(visit: Visit<Member>) -> Reply {
    let mut repos = visit.control.repos(visit.actor()).await?;
    repos.sort_by(|a, b| a.name.cmp(&b.name));
    let shell = Shell::new(&visit, None).await;
    shell.as_area(Area::Repositories, &RepoList { shell: &shell, repos }).await
}

async fn new(visit: Visit<Member>) -> Reply {
    render_new(&visit, None).await
}

async fn add(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let forge = Some(forges::given(fields)).filter(|forge| *forge != Default::default());
    let new = NewRepo { name: fields.trimmed("name"), url: fields.trimmed("url"), access: access(fields), forge };
    match visit.control.repo_add(visit.actor(), new).await {
        Ok(repo) => render(&visit, &repo, None).await,
        Err(refusal) => render_new(&visit, Some(refusal)).await,
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    render_named(&visit, None).await
}

async fn sync(visit: Visit<Member>) -> Reply {
    match visit.control.repo_sync(visit.actor(), visit.param("repo")).await {
        Ok(repo) => Outcome::Fetched.show_at(&visit.links().repo(&repo.name)),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

async fn set_access(visit: Visit<Member>) -> Reply {
    let change = RepoChange {
        access: access(&visit.fields),
        forget_credentials: visit.fields.is_on("forget"),
        ..RepoChange::default()
    };
    match visit.control.repo_update(visit.actor(), visit.param("repo"), change).await {
        Ok(repo) => Outcome::Saved.show_at(&visit.links().repo(&repo.name)),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

/// The new secret is in the reply to the form, and so in no address.
async fn rotate_secret(visit: Visit<Member>) -> Reply {
    let change = RepoChange { rotate_webhook_secret: true, ..RepoChange::default() };
    match visit.control.repo_update(visit.actor(), visit.param("repo"), change).await {
        Ok(repo) => render(&visit, &repo, None).await,
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

async fn remove(visit: Visit<Member>) -> Reply {
    match visit.control.repo_remove(visit.actor(), visit.param("repo")).await {
        Ok(_) => Outcome::Removed.show_at(&visit.links().area(Area::Repositories)),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

async fn render_new(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    visit.actor().require(Permission::Administer)?;
    let shell = Shell::new(visit, refusal).await;
    let page = NewRepoPage { shell: &shell, typed_url: without_credentials(visit.fields.text("url").trim()) };
    shell.in_settings(Area::Repositories, "Connect a repository", shell.links.new_repo(), &page).await
}

pub async fn render_named(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    render(visit, &visit.control.repo(visit.actor(), visit.param("repo")).await?, refusal).await
}

async fn render(visit: &Visit<Member>, repo: &Repo, refusal: Option<Error>) -> Reply {
    let shell = Shell::new(visit, refusal).await;
    let briefs = visit.control.workspace_briefs(visit.actor()).await?;
    let workspaces = briefs.iter().filter(|workspace| workspace.repo == repo.name).count();
    let page = RepoPage { shell: &shell, repo, url: shell.links.repo(&repo.name), workspaces };
    shell.in_settings(Area::Repositories, &repo.name, page.url.clone(), &page).await
}

fn access(fields: &Fields) -> RepoAccess {
    RepoAccess {
        username: fields.optional("username"),
        token: fields.optional("token"),
        ssh_key: fields.optional("ssh_key").map(|key| key + "\n"),
        ssh_passphrase: Some(fields.text("ssh_passphrase").to_owned()).filter(|passphrase| !passphrase.is_empty()),
        host_key: fields.optional("host_key"),
    }
}

/// Chooses which credentials to offer first. The server decides which it takes.
fn takes_key(address: &str) -> bool {
    address.starts_with("ssh://") || (address.contains(':') && !address.contains("://"))
}

/// Only SSH has a user name that is no secret. The address may be malformed, so all before the last `@` goes.
fn without_credentials(address: &str) -> String {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
    match rest.rsplit_once('@') {
        Some((user, host)) if user.contains(':') || !["", "ssh://"].contains(&scheme) => format!("{scheme}{host}"),
        _ => address.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p8_a_refused_address_comes_back_without_its_credentials() {
        for user in ["token@", "ann:pass@", "ann:p/a@ss@", ""] {
            assert_eq!(without_credentials(&format!("https://{user}example.com/a.git")), "https://example.com/a.git");
        }
        assert_eq!(without_credentials("ann:pass@example.com/a.git"), "example.com/a.git");
        for address in ["git@example.com:a.git", "ssh://git@example.com:2222/a.git", "/srv/a", ""] {
            assert_eq!(without_credentials(address), address);
        }
    }
}
