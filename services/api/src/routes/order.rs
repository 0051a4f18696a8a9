//! Workspaces that come after others.

use actix_web::web::Json;
use interlock_protocol::api::order::{SetOrder, WorkspaceOrder};
use interlock_protocol::api::{Reason, RunDetail};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(show_order, set_order, skip_order);

/// Show which workspaces a workspace comes after, and which come after it.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/order", tag = "workspaces", responses((status = 200, body = WorkspaceOrder)))]
async fn show_order(call: Call) -> Reply<WorkspaceOrder> {
    let actor = call.actor().await?;
    Ok(Json(call.control.order(&actor, call.param("workspace")).await?))
}

/// Set which workspaces a workspace comes after. A cycle is refused.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/order", tag = "workspaces", request_body = SetOrder, responses((status = 200, body = WorkspaceOrder)))]
async fn set_order(call: Call, body: Body) -> Reply<WorkspaceOrder> {
    let actor = call.actor().await?;
    Ok(Json(call.control.order_set(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Let a run plan without waiting for the workspaces before its own.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/skip-order", tag = "runs", request_body = Reason, responses((status = 200, body = RunDetail)))]
async fn skip_order(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_skip_order(&actor, call.param("run"), body.json().await?).await?))
}
