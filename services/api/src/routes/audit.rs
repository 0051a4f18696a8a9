//! The audit log.

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use actix_web::web::Json;
use futures_util::TryStreamExt;
use interlock_protocol::api::{
    AuditEvent, AuditKey, AuditQuery, AuditStream, CheckpointQuery, DestroyedQuery, Destruction, Done, LifeQuery,
    NewAuditStream, ReportQuery, ReportedChange, ReportedException, ResourceLife, RoleHeld, Weakening, WeakeningQuery,
};
use interlock_protocol::audit_chain::Checkpoint;

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(
    search_events,
    who_destroyed,
    show_resource_life,
    list_overrides,
    export_events,
    show_audit_key,
    sign_checkpoint,
    list_checkpoints,
    report_changes,
    report_exceptions,
    report_roles,
    report_as_csv,
    list_streams,
    add_stream,
    retry_stream,
    remove_stream
);

/// Search events.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/events", tag = "audit", params(AuditQuery), responses((status = 200, body = Vec<AuditEvent>)))]
async fn search_events(call: Call) -> Reply<Vec<AuditEvent>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_events(&actor, &call.query()?).await?))
}

/// Find what applies really destroyed, and who answers for it.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/who-destroyed", tag = "audit", params(DestroyedQuery), responses((status = 200, body = Vec<Destruction>)))]
async fn who_destroyed(call: Call) -> Reply<Vec<Destruction>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.who_destroyed(&actor, &call.query()?).await?))
}

/// Export every event as JSON Lines, sealed by a signed checkpoint.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/export", tag = "audit", responses((status = 200, body = String, content_type = "application/jsonl")))]
async fn export_events(call: Call) -> Result<HttpResponse> {
    let lines = call.control.audit_export(&call.actor().await?).await?;
    Ok(HttpResponse::Ok().content_type("application/jsonl").streaming(lines.map_ok(Bytes::from)))
}

/// Show the public key that checks exports.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/key", tag = "audit", responses((status = 200, body = AuditKey)))]
async fn show_audit_key(call: Call) -> Reply<AuditKey> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_key(&actor).await?))
}

/// Sign a checkpoint of the newest event, to keep away from the server.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/checkpoint", tag = "audit", responses((status = 200, body = Checkpoint)))]
async fn sign_checkpoint(call: Call) -> Reply<Checkpoint> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_checkpoint(&actor).await?))
}

/// List the checkpoints that the server has stored.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/checkpoints", tag = "audit", params(CheckpointQuery), responses((status = 200, body = Vec<Checkpoint>)))]
async fn list_checkpoints(call: Call) -> Reply<Vec<Checkpoint>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_checkpoints(&actor, &call.query()?).await?))
}

/// Show what was done to one resource and to its guards, through every move.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/resource", tag = "audit", params(LifeQuery), responses((status = 200, body = ResourceLife)))]
async fn show_resource_life(call: Call) -> Reply<ResourceLife> {
    let actor = call.actor().await?;
    Ok(Json(call.control.resource_life(&actor, &call.query()?).await?))
}

/// List the guards that were weakened, and whether each is back.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/overrides", tag = "audit", params(WeakeningQuery), responses((status = 200, body = Vec<Weakening>)))]
async fn list_overrides(call: Call) -> Reply<Vec<Weakening>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.weakened_guards(&actor, &call.query()?).await?))
}

/// Report every change, with its author, signers and approver.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/reports/changes", tag = "audit", params(ReportQuery), responses((status = 200, body = Vec<ReportedChange>)))]
async fn report_changes(call: Call) -> Reply<Vec<ReportedChange>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.report_changes(&actor, &call.query()?).await?))
}

/// Report everything that did not go the ordinary way.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/reports/exceptions", tag = "audit", params(ReportQuery), responses((status = 200, body = Vec<ReportedException>)))]
async fn report_exceptions(call: Call) -> Reply<Vec<ReportedException>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.report_exceptions(&actor, &call.query()?).await?))
}

/// Report who held which role. All rows come at once, ordered by holder.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/reports/roles", tag = "audit", params(ReportQuery), responses((status = 200, body = Vec<RoleHeld>)))]
async fn report_roles(call: Call) -> Reply<Vec<RoleHeld>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.report_roles(&actor, &call.query()?).await?))
}

/// Download the whole of `changes`, `exceptions` or `roles` as CSV.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/reports/{report}/csv", tag = "audit", params(ReportQuery), responses((status = 200, body = String, content_type = "text/csv")))]
async fn report_as_csv(call: Call) -> Result<HttpResponse> {
    let csv = call.control.report_csv(&call.actor().await?, call.param("report"), call.query()?).await?;
    Ok(HttpResponse::Ok().content_type("text/csv; charset=utf-8").streaming(csv.map_ok(Bytes::from)))
}

/// List the streams, each with the state of its delivery.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/audit/streams", tag = "audit", responses((status = 200, body = Vec<AuditStream>)))]
async fn list_streams(call: Call) -> Reply<Vec<AuditStream>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_streams(&actor).await?))
}

/// Send every event to an address, by signed webhook.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/audit/streams", tag = "audit", request_body = NewAuditStream, responses((status = 200, body = AuditStream)))]
async fn add_stream(call: Call, body: Body) -> Reply<AuditStream> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_stream_add(&actor, body.json().await?).await?))
}

/// Try a failing delivery again now.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/audit/streams/{stream}/retry", tag = "audit", responses((status = 200, body = AuditStream)))]
async fn retry_stream(call: Call) -> Reply<AuditStream> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_stream_retry(&actor, call.param("stream")).await?))
}

/// Stop a stream.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/audit/streams/{stream}", tag = "audit", responses((status = 200, body = Done)))]
async fn remove_stream(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.audit_stream_remove(&actor, call.param("stream")).await?))
}
