//! Escrow, drills and readiness.

use actix_web::HttpResponse;
use actix_web::web::Json;
use interlock_protocol::api::escrow::{
    Drill, DrillReport, Escrow, EscrowCheck, EscrowCopy, EscrowFileQuery, NewEscrow, Readiness,
};
use interlock_protocol::api::{Changed, Reason};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(
    show_escrow,
    set_escrow,
    remove_escrow,
    retry_escrow,
    check_escrow,
    show_escrow_copy,
    read_escrow_file,
    record_drill,
    list_readiness
);

/// Show where state is copied, how far behind that is, and what it shares with what it protects.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/escrow", tag = "escrow", responses((status = 200, body = Escrow)))]
async fn show_escrow(call: Call) -> Reply<Escrow> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow(&actor).await?))
}

/// Ask to set up escrow, or to replace its whole setting.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/escrow", tag = "escrow", request_body = NewEscrow, responses((status = 200, body = Changed)))]
async fn set_escrow(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow_set(&actor, body.json().await?).await?))
}

/// Ask to stop copying. The copies stay.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/escrow/remove", tag = "escrow", request_body = Reason, responses((status = 200, body = Changed)))]
async fn remove_escrow(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow_remove(&actor, body.json().await?).await?))
}

/// Try a failing copy again now.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/escrow/retry", tag = "escrow", responses((status = 200, body = Escrow)))]
async fn retry_escrow(call: Call) -> Reply<Escrow> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow_retry(&actor).await?))
}

/// Read back the copy of each current state, and copy again what is missing or altered.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/escrow/check", tag = "escrow", responses((status = 200, body = EscrowCheck)))]
async fn check_escrow(call: Call) -> Reply<EscrowCheck> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow_check(&actor).await?))
}

/// Show where the copy of the current state is, and what it should decrypt to.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/escrow", tag = "escrow", responses((status = 200, body = EscrowCopy)))]
async fn show_escrow_copy(call: Call) -> Reply<EscrowCopy> {
    let actor = call.actor().await?;
    Ok(Json(call.control.escrow_copy(&actor, call.param("workspace")).await?))
}

/// Read a file from escrow, still encrypted. Each read is audited.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/escrow/file", tag = "escrow", params(EscrowFileQuery), responses((status = 200, content_type = "application/octet-stream")))]
async fn read_escrow_file(call: Call) -> Result<HttpResponse> {
    let actor = call.actor().await?;
    let file = call.control.escrow_file(&actor, call.param("workspace"), &call.query()?).await?;
    Ok(HttpResponse::Ok().content_type("application/octet-stream").body(file))
}

/// Record how a drill went.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drills", tag = "escrow", request_body = DrillReport, responses((status = 200, body = Drill)))]
async fn record_drill(call: Call, body: Body) -> Reply<Drill> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drill_record(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Say for each workspace whether it is versioned and escrowed, and when a restore was last rehearsed.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/readiness", tag = "escrow", responses((status = 200, body = Vec<Readiness>)))]
async fn list_readiness(call: Call) -> Reply<Vec<Readiness>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.readiness(&actor).await?))
}
