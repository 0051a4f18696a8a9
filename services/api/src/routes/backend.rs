//! The engines' `http` backend, for people's local plans. It serves state, and refuses locks and writes.
//!
//! An engine reads 404 as "there are no resources", so nothing here ever answers 404.

use actix_web::http::Method;
use actix_web::{HttpResponse, Resource, web};
use interlock_control::{Actor, Channel, Error};
use interlock_protocol::api::StateQuery;
use serde_json::json;

use crate::call::Call;
use crate::endpoint::endpoints;
use crate::error::{ApiError, Result};

pub(crate) const PATH: &str = "/api/v1/orgs/{org}/workspaces/{workspace}/backend";
const READ_ONLY: &str = "Only Interlock's own applies lock and write this state. For a local plan, add -lock=false. To change infrastructure, merge a commit; to replace the state, use `interlock state push`.";

endpoints!(backend_read, backend_write, backend_delete);

/// Read the state, as an engine does.
///
/// `LOCK` and `UNLOCK`, which OpenAPI cannot describe, have the same address, need the same grant, and are refused.
#[utoipa::path(get, path = PATH, tag = "state", security(("backend" = [])), responses((status = 200, body = Object)))]
async fn backend_read(call: Call) -> Result<HttpResponse> {
    let state = call.control.state_read(&reader(&call).await?, call.param("workspace"), &StateQuery::default()).await;
    Ok(HttpResponse::Ok().content_type("application/json").body(state.map_err(never_not_found)?))
}

/// Refuse an engine's write.
#[utoipa::path(post, path = PATH, tag = "state", security(("backend" = [])))]
async fn backend_write(call: Call) -> Result<HttpResponse> {
    refuse(call).await
}

/// Refuse to delete the state.
#[utoipa::path(delete, path = PATH, tag = "state", security(("backend" = [])))]
async fn backend_delete(call: Call) -> Result<HttpResponse> {
    refuse(call).await
}

pub(crate) fn with_lock_methods(resource: Resource) -> Resource {
    let lock = Method::from_bytes(b"LOCK").expect("LOCK is a valid name for a method");
    resource.route(web::method(lock).to(refuse_lock)).default_service(web::to(refuse))
}

/// A lock's holder is the only text from the server that the engines print, so the refusal poses as one.
async fn refuse_lock(call: Call) -> Result<HttpResponse> {
    reader(&call).await?;
    call.note_refusal(Error::Forbidden(READ_ONLY.to_owned()));
    Ok(HttpResponse::Locked()
        .json(json!({"ID": "interlock", "Who": "Interlock", "Operation": "read-only", "Info": READ_ONLY})))
}

async fn refuse(call: Call) -> Result<HttpResponse> {
    reader(&call).await?;
    Err(Error::Forbidden(READ_ONLY.to_owned()).into())
}

async fn reader(call: &Call) -> Result<Actor> {
    let actor = enter(call).await?;
    call.control.state_check_reader(&actor, call.param("workspace")).await.map_err(never_not_found)?;
    Ok(actor)
}

pub(super) async fn enter(call: &Call) -> Result<Actor> {
    let caller = call.control.authenticate(&password(call), Channel::Api).await?;
    call.enter(&caller).await.map_err(never_not_found)
}

pub(super) fn password(call: &Call) -> String {
    call.basic_password().unwrap_or_else(|| call.bearer_token())
}

pub(super) fn never_not_found(error: Error) -> ApiError {
    match error {
        Error::NotFound(message) => Error::Forbidden(message).into(),
        other => other.into(),
    }
}
