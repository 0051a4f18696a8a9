//! Pull requests and their previews.

use actix_web::web::Json;
use interlock_protocol::api::Changed;
use interlock_protocol::api::previews::{AllowCommit, PreviewAgain, PreviewSetting, PullQuery, PullRequest};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_pulls, sync_pulls, show_pull, allow_pull, preview_pull, show_preview_setting, set_preview_setting);

/// List pull requests with their previews, the last to change first.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/pulls", tag = "pulls", params(PullQuery), responses((status = 200, body = Vec<PullRequest>)))]
async fn list_pulls(call: Call) -> Reply<Vec<PullRequest>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pulls(&actor, &call.query()?).await?))
}

/// Read a repository's open pull requests from its forge now.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos/{repo}/pulls/sync", tag = "pulls", responses((status = 200, body = Vec<PullRequest>)))]
async fn sync_pulls(call: Call) -> Reply<Vec<PullRequest>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pulls_sync(&actor, call.param("repo")).await?))
}

/// Show a pull request with its previews.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/repos/{repo}/pulls/{pull}", tag = "pulls", responses((status = 200, body = PullRequest)))]
async fn show_pull(call: Call) -> Reply<PullRequest> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pull(&actor, call.param("repo"), call.param("pull")).await?))
}

/// Let one commit from a fork, or from someone without write access, be planned.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos/{repo}/pulls/{pull}/allow", tag = "pulls", request_body = AllowCommit, responses((status = 200, body = PullRequest)))]
async fn allow_pull(call: Call, body: Body) -> Reply<PullRequest> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pull_allow(&actor, call.param("repo"), call.param("pull"), body.json().await?).await?))
}

/// Preview a pull request again.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos/{repo}/pulls/{pull}/preview", tag = "pulls", request_body = PreviewAgain, responses((status = 200, body = PullRequest)))]
async fn preview_pull(call: Call, body: Body) -> Reply<PullRequest> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pull_preview(&actor, call.param("repo"), call.param("pull"), body.json().await?).await?))
}

/// Show whether a workspace previews pull requests.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/previews", tag = "pulls", responses((status = 200, body = PreviewSetting)))]
async fn show_preview_setting(call: Call) -> Reply<PreviewSetting> {
    let actor = call.actor().await?;
    Ok(Json(call.control.preview_setting(&actor, call.param("workspace")).await?))
}

/// Switch a workspace's previews off, or ask to switch them on.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/previews", tag = "pulls", request_body = PreviewSetting, responses((status = 200, body = Changed)))]
async fn set_preview_setting(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.preview_setting_set(&actor, call.param("workspace"), body.json().await?).await?))
}
