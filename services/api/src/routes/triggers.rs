//! Which workspaces a push concerns.

use actix_web::web::Json;
use interlock_protocol::api::triggers::{Patterns, Triggers};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(show_triggers, set_triggers);

/// Show the paths whose change plans the workspace, and why.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/triggers", tag = "workspaces", responses((status = 200, body = Triggers)))]
async fn show_triggers(call: Call) -> Reply<Triggers> {
    let actor = call.actor().await?;
    Ok(Json(call.control.triggers(&actor, call.param("workspace")).await?))
}

/// Replace the workspace's extra and ignored paths.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/triggers", tag = "workspaces", request_body = Patterns, responses((status = 200, body = Triggers)))]
async fn set_triggers(call: Call, body: Body) -> Reply<Triggers> {
    let actor = call.actor().await?;
    Ok(Json(call.control.triggers_set(&actor, call.param("workspace"), body.json().await?).await?))
}
