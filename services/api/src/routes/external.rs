//! Accepting a lost state as found, and moving state between managed and external.

use actix_web::web::Json;
use interlock_protocol::api::external::Migrate;
use interlock_protocol::api::{Reason, Request};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(accept_state, migrate_state);

/// Ask for the state that raised `state_lost` to count as the workspace's.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/state/accept", tag = "state", request_body = Reason, responses((status = 200, body = Request)))]
async fn accept_state(call: Call, body: Body) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.state_accept(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Ask to move the state between the repository's own backend and Interlock. It moves once a plan is empty.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/state/migrate", tag = "state", request_body = Migrate, responses((status = 200, body = Request)))]
async fn migrate_state(call: Call, body: Body) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.state_migrate(&actor, call.param("workspace"), body.json().await?).await?))
}
