//! What the installation's administrators manage, and the deletion of an organization.

use actix_web::HttpResponse;
use actix_web::web::{Bytes, Json};
use futures_util::TryStreamExt;
use interlock_control::installation::Admin;
use interlock_protocol::api::installation::{
    AddressChange, Administrator, AllowedAddress, ExportReceipt, FoundedTenant, Keys, NewTenant, OrgDeletion, Rotated,
    Rotation, Tenant, Tombstone,
};
use interlock_protocol::api::{AuditEvent, AuditKey, CheckpointQuery, Done, Request};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::{Reply, Result};

endpoints!(
    list_tenants,
    create_tenant,
    list_tombstones,
    list_administrators,
    add_administrator,
    remove_administrator,
    list_allowed_addresses,
    allow_address,
    remove_allowed_address,
    show_installation_keys,
    rotate_installation_key,
    list_installation_events,
    export_installation_events,
    show_installation_audit_key,
    delete_org,
    list_own_tombstones,
    fetch_org_export,
    discard_org_export
);

/// List the organizations, with what each uses.
#[utoipa::path(get, path = "/api/v1/admin/orgs", tag = "installation", responses((status = 200, body = Vec<Tenant>)))]
async fn list_tenants(call: Call) -> Reply<Vec<Tenant>> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.tenants(&admin).await?))
}

/// Create an organization, and invite its first admin. The caller is no member of it.
#[utoipa::path(post, path = "/api/v1/admin/orgs", tag = "installation", request_body = NewTenant, responses((status = 200, body = FoundedTenant)))]
async fn create_tenant(call: Call, body: Body) -> Reply<FoundedTenant> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.tenant_create(&admin, body.json().await?).await?))
}

/// List the deleted organizations.
#[utoipa::path(get, path = "/api/v1/admin/tombstones", tag = "installation", responses((status = 200, body = Vec<Tombstone>)))]
async fn list_tombstones(call: Call) -> Reply<Vec<Tombstone>> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.tombstones(&admin).await?))
}

/// List the installation's administrators.
#[utoipa::path(get, path = "/api/v1/admin/administrators", tag = "installation", responses((status = 200, body = Vec<Administrator>)))]
async fn list_administrators(call: Call) -> Reply<Vec<Administrator>> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.administrators(&admin).await?))
}

/// Make a person an administrator of the installation.
#[utoipa::path(post, path = "/api/v1/admin/administrators", tag = "installation", request_body = Administrator, responses((status = 200, body = Administrator)))]
async fn add_administrator(call: Call, body: Body) -> Reply<Administrator> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.administrator_add(&admin, body.json().await?).await?))
}

/// Take the installation's role from a person.
#[utoipa::path(delete, path = "/api/v1/admin/administrators/{administrator}", tag = "installation", responses((status = 200, body = Done)))]
async fn remove_administrator(call: Call) -> Reply<Done> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.administrator_remove(&admin, call.param("administrator")).await?))
}

/// List the private hosts and ranges that organizations may reach.
#[utoipa::path(get, path = "/api/v1/admin/addresses", tag = "installation", responses((status = 200, body = Vec<AllowedAddress>)))]
async fn list_allowed_addresses(call: Call) -> Reply<Vec<AllowedAddress>> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.addresses(&admin).await?))
}

/// Let every organization reach a private host or range.
#[utoipa::path(post, path = "/api/v1/admin/addresses", tag = "installation", request_body = AddressChange, responses((status = 200, body = AllowedAddress)))]
async fn allow_address(call: Call, body: Body) -> Reply<AllowedAddress> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.address_allow(&admin, body.json().await?).await?))
}

/// Take a host or range off the list.
#[utoipa::path(post, path = "/api/v1/admin/addresses/remove", tag = "installation", request_body = AddressChange, responses((status = 200, body = Done)))]
async fn remove_allowed_address(call: Call, body: Body) -> Reply<Done> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.address_remove(&admin, body.json().await?).await?))
}

/// Show which keys are in use, and since when.
#[utoipa::path(get, path = "/api/v1/admin/keys", tag = "installation", responses((status = 200, body = Keys)))]
async fn show_installation_keys(call: Call) -> Reply<Keys> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.keys(&admin).await?))
}

/// Rotate a key.
#[utoipa::path(post, path = "/api/v1/admin/keys/rotate", tag = "installation", request_body = Rotation, responses((status = 200, body = Rotated)))]
async fn rotate_installation_key(call: Call, body: Body) -> Reply<Rotated> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.key_rotate(&admin, body.json().await?).await?))
}

/// List the installation's own audit events.
#[utoipa::path(get, path = "/api/v1/admin/audit/events", tag = "installation", params(CheckpointQuery), responses((status = 200, body = Vec<AuditEvent>)))]
async fn list_installation_events(call: Call) -> Reply<Vec<AuditEvent>> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.installation_events(&admin, &call.query()?).await?))
}

/// Export the installation's own audit log as JSON Lines, sealed by a signed checkpoint.
#[utoipa::path(get, path = "/api/v1/admin/audit/export", tag = "installation", responses((status = 200, body = String, content_type = "application/jsonl")))]
async fn export_installation_events(call: Call) -> Result<HttpResponse> {
    let lines = call.control.installation_export(&admin(&call).await?).await?;
    Ok(HttpResponse::Ok().content_type("application/jsonl").streaming(lines.map_ok(Bytes::from)))
}

/// Show the public key that checks the installation's audit log.
#[utoipa::path(get, path = "/api/v1/admin/audit/key", tag = "installation", responses((status = 200, body = AuditKey)))]
async fn show_installation_audit_key(call: Call) -> Reply<AuditKey> {
    let admin = admin(&call).await?;
    Ok(Json(call.control.installation_audit_key(&admin).await?))
}

/// Ask to delete the organization. Another approver confirms it.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/delete", tag = "installation", request_body = OrgDeletion, responses((status = 200, body = Request)))]
async fn delete_org(call: Call, body: Body) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.org_delete(&actor, body.json().await?).await?))
}

/// List the deleted organizations of which the caller was an admin.
#[utoipa::path(get, path = "/api/v1/me/exports", tag = "installation", responses((status = 200, body = Vec<Tombstone>)))]
async fn list_own_tombstones(call: Call) -> Reply<Vec<Tombstone>> {
    Ok(Json(call.control.own_tombstones(&call.caller().await?).await?))
}

/// Fetch a deleted organization's export: a tar in zstd, encrypted with age.
#[utoipa::path(get, path = "/api/v1/me/exports/{deleted}", tag = "installation", responses((status = 200, body = String, content_type = "application/octet-stream")))]
async fn fetch_org_export(call: Call) -> Result<HttpResponse> {
    let chunks = call.control.org_export(&call.caller().await?, call.param("deleted")).await?;
    Ok(HttpResponse::Ok().content_type("application/octet-stream").streaming(chunks.map_ok(Bytes::from)))
}

/// Have the server discard its copy of an export.
#[utoipa::path(post, path = "/api/v1/me/exports/{deleted}/discard", tag = "installation", request_body = ExportReceipt, responses((status = 200, body = Done)))]
async fn discard_org_export(call: Call, body: Body) -> Reply<Done> {
    let caller = call.caller().await?;
    let ExportReceipt { sha256 } = body.json().await?;
    Ok(Json(call.control.org_export_discard(&caller, call.param("deleted"), &sha256).await?))
}

async fn admin(call: &Call) -> Result<Admin> {
    Ok(call.control.admin(&call.caller().await?).await?)
}
