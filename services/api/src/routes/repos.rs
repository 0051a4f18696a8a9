//! Repositories and their webhooks.

use actix_web::HttpResponse;
use actix_web::web::Json;
use interlock_protocol::api::{Done, NewRepo, Repo, RepoChange};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(list_repos, add_repo, show_repo, update_repo, remove_repo, sync_repo, receive_webhook);

/// The most that GitHub sends.
const MAX_WEBHOOK_BYTES: usize = 25 << 20;

/// List repositories.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/repos", tag = "repos", responses((status = 200, body = Vec<Repo>)))]
async fn list_repos(call: Call) -> Reply<Vec<Repo>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repos(&actor).await?))
}

/// Connect a repository that Interlock can reach.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos", tag = "repos", request_body = NewRepo, responses((status = 200, body = Repo)))]
async fn add_repo(call: Call, body: Body) -> Reply<Repo> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repo_add(&actor, body.json().await?).await?))
}

/// Show a repository.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/repos/{repo}", tag = "repos", responses((status = 200, body = Repo)))]
async fn show_repo(call: Call) -> Reply<Repo> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repo(&actor, call.param("repo")).await?))
}

/// Change a repository's credentials or webhook secret.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/repos/{repo}", tag = "repos", request_body = RepoChange, responses((status = 200, body = Repo)))]
async fn update_repo(call: Call, body: Body) -> Reply<Repo> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repo_update(&actor, call.param("repo"), body.json().await?).await?))
}

/// Remove a repository that no workspace uses.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/repos/{repo}", tag = "repos", responses((status = 200, body = Done)))]
async fn remove_repo(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repo_remove(&actor, call.param("repo")).await?))
}

/// Fetch now, and plan what is new.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos/{repo}/sync", tag = "repos", responses((status = 200, body = Repo)))]
async fn sync_repo(call: Call) -> Reply<Repo> {
    let actor = call.actor().await?;
    Ok(Json(call.control.repo_sync(&actor, call.param("repo")).await?))
}

/// Take a signed event of a push or a pull request from GitHub, GitLab or Gitea.
#[utoipa::path(post, path = "/api/v1/webhooks/{repo}", tag = "repos", security(()), request_body = Object, responses((status = 202, body = Done)))]
async fn receive_webhook(call: Call, body: Body) -> Result<HttpResponse> {
    let body = body.strangers_bytes(MAX_WEBHOOK_BYTES).await?;
    Ok(HttpResponse::Accepted().json(call.control.webhook(call.param("repo"), |name| call.header(name), &body).await?))
}
