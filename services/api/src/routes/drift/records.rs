//! What has drifted, and what people decided about it.

use actix_web::web::Json;
use interlock_protocol::api::drift::records::{
    DriftHold, DriftMute, DriftOwner, DriftQuery, DriftRecord, DriftRecordDetail, DriftRevert, HeldRun, HoldQuery,
    NewDriftHold, PlacedHold,
};
use interlock_protocol::api::{Reason, RunDetail};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_drift,
    show_drift,
    revert_drift,
    mute_drift,
    unmute_drift,
    assign_drift,
    list_holds,
    place_hold,
    release_hold,
    show_held,
    run_rest
);

/// List what has drifted, the most urgent first.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/records", tag = "drift", params(DriftQuery), responses((status = 200, body = Vec<DriftRecord>)))]
async fn list_drift(call: Call) -> Reply<Vec<DriftRecord>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_records(&actor, &call.query()?).await?))
}

/// Show one drifted attribute, with its history.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/records/{record}", tag = "drift", responses((status = 200, body = DriftRecordDetail)))]
async fn show_drift(call: Call) -> Reply<DriftRecordDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_record(&actor, call.param("record")).await?))
}

/// Start an ordinary run that reverts it. The run is signed and approved as usual.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/drift/records/{record}/revert", tag = "drift", request_body = DriftRevert, responses((status = 200, body = RunDetail)))]
async fn revert_drift(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_revert(&actor, call.param("record"), body.json().await?).await?))
}

/// Mute a record until a time.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/drift/records/{record}/mute", tag = "drift", request_body = DriftMute, responses((status = 200, body = DriftRecordDetail)))]
async fn mute_drift(call: Call, body: Body) -> Reply<DriftRecordDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_mute(&actor, call.param("record"), body.json().await?).await?))
}

/// End a record's mute early.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/drift/records/{record}/mute", tag = "drift", responses((status = 200, body = DriftRecordDetail)))]
async fn unmute_drift(call: Call) -> Reply<DriftRecordDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_unmute(&actor, call.param("record")).await?))
}

/// Give a record an owner, or none.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/drift/records/{record}/owner", tag = "drift", request_body = DriftOwner, responses((status = 200, body = DriftRecordDetail)))]
async fn assign_drift(call: Call, body: Body) -> Reply<DriftRecordDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_assign(&actor, call.param("record"), body.json().await?).await?))
}

/// List the holds that are in force.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/holds", tag = "drift", params(HoldQuery), responses((status = 200, body = Vec<DriftHold>)))]
async fn list_holds(call: Call) -> Reply<Vec<DriftHold>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_holds(&actor, &call.query()?).await?))
}

/// Hold an address: plans that would revert its outside changes are blocked, and an open plan goes stale.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/holds", tag = "drift", request_body = NewDriftHold, responses((status = 200, body = PlacedHold)))]
async fn place_hold(call: Call, body: Body) -> Reply<PlacedHold> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_hold(&actor, call.param("workspace"), body.json().await?).await?))
}

/// End a hold early. For anyone but whoever placed it, this takes an approver and a reason.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/drift/holds/{hold}/release", tag = "drift", request_body = Reason, responses((status = 200, body = DriftHold)))]
async fn release_hold(call: Call, body: Body) -> Reply<DriftHold> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_release(&actor, call.param("hold"), body.json().await?).await?))
}

/// Show what holds keep a run from doing. Null for a run that no hold has blocked.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/held", tag = "drift", responses((status = 200, body = Option<HeldRun>)))]
async fn show_held(call: Call) -> Reply<Option<HeldRun>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_held(&actor, call.param("run")).await?))
}

/// Start a run that targets the lines of a blocked one which no hold concerns.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/rest", tag = "drift", responses((status = 200, body = RunDetail)))]
async fn run_rest(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_rest(&actor, call.param("run")).await?))
}
