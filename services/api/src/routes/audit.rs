//! The audit log.

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use actix_web::web::Json;
use futures_util::TryStreamExt;
use interlock_protocol::api::{AuditEvent, AuditKey, AuditQuery, DestroyedQuery, Destruction};

use crate::call::Call;
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(search_events, who_destroyed, export_events, show_audit_key);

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
