//! The declarative file of workspaces.

use actix_web::web::Json;
use interlock_protocol::api::declared::{ExportedFile, MakeSync, PlanSync, SyncPlan};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(export_file, plan_sync, make_sync);

/// Get the workspaces that the caller sees as a declarative file.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/sync/file", tag = "sync", responses((status = 200, body = ExportedFile)))]
async fn export_file(call: Call) -> Reply<ExportedFile> {
    let actor = call.actor().await?;
    Ok(Json(call.control.sync_export(&actor).await?))
}

/// Show the changes that a declarative file asks for, or its mistakes. This changes nothing.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/sync/plan", tag = "sync", request_body = PlanSync, responses((status = 200, body = SyncPlan)))]
async fn plan_sync(call: Call, body: Body) -> Reply<SyncPlan> {
    let actor = call.actor().await?;
    Ok(Json(call.control.sync_plan(&actor, body.json().await?).await?))
}

/// Make all the changes that were shown, or none. One that weakens a gate becomes a request.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/sync", tag = "sync", request_body = MakeSync, responses((status = 200, body = SyncPlan)))]
async fn make_sync(call: Call, body: Body) -> Reply<SyncPlan> {
    let actor = call.actor().await?;
    Ok(Json(call.control.sync_make(&actor, body.json().await?).await?))
}
