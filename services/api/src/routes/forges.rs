//! A repository's connection to its forge.

use actix_web::web::Json;
use interlock_protocol::api::Changed;
use interlock_protocol::api::forges::{ForgeConnection, NewForge};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(show_forge, connect_forge, check_forge, disconnect_forge);

/// Show a repository's connection to its forge, and how the last calls went.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/repos/{repo}/forge", tag = "repos", responses((status = 200, body = ForgeConnection)))]
async fn show_forge(call: Call) -> Reply<ForgeConnection> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge(&actor, call.param("repo")).await?))
}

/// Connect a repository's forge and install its webhook, or change the connection's credentials.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/repos/{repo}/forge", tag = "repos", request_body = NewForge, responses((status = 200, body = ForgeConnection)))]
async fn connect_forge(call: Call, body: Body) -> Reply<ForgeConnection> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_connect(&actor, call.param("repo"), body.json().await?).await?))
}

/// Try the forge's credentials, install the webhook anew, and send what the forge has missed.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/repos/{repo}/forge/check", tag = "repos", responses((status = 200, body = ForgeConnection)))]
async fn check_forge(call: Call) -> Reply<ForgeConnection> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_check(&actor, call.param("repo")).await?))
}

/// Disconnect a repository's forge. While a workspace uses the repository, this takes a second person.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/repos/{repo}/forge", tag = "repos", responses((status = 200, body = Changed)))]
async fn disconnect_forge(call: Call) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_disconnect(&actor, call.param("repo")).await?))
}
