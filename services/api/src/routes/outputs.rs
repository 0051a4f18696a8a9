//! Outputs that a workspace shares with others.

use actix_web::HttpResponse;
use actix_web::web::Json;
use interlock_protocol::api::outputs::{NewShare, Outputs};

use super::backend::{enter, never_not_found, password};
use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(show_outputs, share_outputs, unshare_outputs, read_outputs);

/// Show the outputs, who reads them, and whose outputs this workspace reads.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/outputs", tag = "state", responses((status = 200, body = Outputs)))]
async fn show_outputs(call: Call) -> Reply<Outputs> {
    let actor = call.actor().await?;
    Ok(Json(call.control.outputs(&actor, call.param("workspace")).await?))
}

/// Let another workspace read the outputs.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/outputs/readers/{reader}", tag = "state", request_body = NewShare, responses((status = 200, body = Outputs)))]
async fn share_outputs(call: Call, body: Body) -> Reply<Outputs> {
    let actor = call.actor().await?;
    Ok(Json(
        call.control.outputs_share(&actor, call.param("workspace"), call.param("reader"), body.json().await?).await?,
    ))
}

/// Stop another workspace from reading the outputs.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/workspaces/{workspace}/outputs/readers/{reader}", tag = "state", responses((status = 200, body = Outputs)))]
async fn unshare_outputs(call: Call) -> Reply<Outputs> {
    let actor = call.actor().await?;
    Ok(Json(call.control.outputs_unshare(&actor, call.param("workspace"), call.param("reader")).await?))
}

/// Read a state that holds only the outputs, as `terraform_remote_state` does.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/outputs/backend", tag = "state", security(("backend" = [])), responses((status = 200, body = Object)))]
async fn read_outputs(call: Call) -> Result<HttpResponse> {
    let workspace = call.param("workspace");
    let state = match call.control.outputs_for_engine(&password(&call), call.param("org"), workspace).await? {
        Some(state) => state,
        None => call.control.outputs_as_state(&enter(&call).await?, workspace).await.map_err(never_not_found)?,
    };
    Ok(HttpResponse::Ok().content_type("application/json").body(state))
}
