//! Patches that adopt or ignore drift.

use actix_web::web::Json;
use interlock_control::drift::patches::PatchFor;
use interlock_protocol::api::drift::patches::{DriftPatch, FurtherRecords, Remedy};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(adopt_record, ignore_record, adopt_reverted);

/// Decide for the patch that writes the live value into the configuration, and get it.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/drift/records/{record}/adopt", tag = "drift", request_body = FurtherRecords, responses((status = 200, body = DriftPatch)))]
async fn adopt_record(call: Call, body: Body) -> Reply<DriftPatch> {
    take(&call, body, Remedy::Adopt).await
}

/// Decide for the patch that adds the attribute to `ignore_changes`, and get it.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/drift/records/{record}/ignore", tag = "drift", request_body = FurtherRecords, responses((status = 200, body = DriftPatch)))]
async fn ignore_record(call: Call, body: Body) -> Reply<DriftPatch> {
    take(&call, body, Remedy::Ignore).await
}

/// Decide for the patch that adopts what a run would revert, and get it.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/adopt", tag = "drift", responses((status = 200, body = DriftPatch)))]
async fn adopt_reverted(call: Call) -> Reply<DriftPatch> {
    Ok(Json(call.control.drift_take_patch(&call.actor().await?, PatchFor::Run(call.param("run"))).await?))
}

async fn take(call: &Call, body: Body, remedy: Remedy) -> Reply<DriftPatch> {
    let actor = call.actor().await?;
    let FurtherRecords { also } = body.json().await?;
    Ok(Json(call.control.drift_take_patch(&actor, PatchFor::Records(call.param("record"), &also, remedy)).await?))
}
