//! Objects that exist and that no workspace manages.

use actix_web::web::Json;
use interlock_protocol::api::Permission;
use interlock_protocol::api::drift::unmanaged::{MAX_LISTING_BYTES, NewIgnorePattern, PatternQuery, Unmanaged};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(show_unmanaged, load_listing, remove_listing, ignore_unmanaged, unignore_unmanaged);

/// Compare the listings with every workspace's state.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/unmanaged", tag = "drift", responses((status = 200, body = Unmanaged)))]
async fn show_unmanaged(call: Call) -> Reply<Unmanaged> {
    let actor = call.actor().await?;
    Ok(Json(call.control.unmanaged(&actor).await?))
}

/// Load a listing of what exists: the JSON of AWS's tagging API or of AWS Config, or CSV.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/drift/unmanaged/listings/{listing}", tag = "drift", request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Unmanaged)))]
async fn load_listing(call: Call, body: Body) -> Reply<Unmanaged> {
    let actor = call.actor().await?;
    actor.require(Permission::Operate)?;
    call.control.listing_load(&actor, call.param("listing"), body.bytes(MAX_LISTING_BYTES).await?).await?;
    Ok(Json(call.control.unmanaged(&actor).await?))
}

/// Remove a listing.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/drift/unmanaged/listings/{listing}", tag = "drift", responses((status = 200, body = Unmanaged)))]
async fn remove_listing(call: Call) -> Reply<Unmanaged> {
    let actor = call.actor().await?;
    call.control.listing_remove(&actor, call.param("listing")).await?;
    Ok(Json(call.control.unmanaged(&actor).await?))
}

/// Ignore the objects that match a pattern.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/drift/unmanaged/patterns", tag = "drift", request_body = NewIgnorePattern, responses((status = 200, body = Unmanaged)))]
async fn ignore_unmanaged(call: Call, body: Body) -> Reply<Unmanaged> {
    let actor = call.actor().await?;
    call.control.unmanaged_ignore(&actor, body.json().await?).await?;
    Ok(Json(call.control.unmanaged(&actor).await?))
}

/// Remove a pattern.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/drift/unmanaged/patterns", tag = "drift", params(PatternQuery), responses((status = 200, body = Unmanaged)))]
async fn unignore_unmanaged(call: Call) -> Reply<Unmanaged> {
    let actor = call.actor().await?;
    call.control.unmanaged_unignore(&actor, &call.query::<PatternQuery>()?.pattern).await?;
    Ok(Json(call.control.unmanaged(&actor).await?))
}
