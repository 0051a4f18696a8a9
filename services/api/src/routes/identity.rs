//! The tokens with which jobs prove who they are to a cloud.

use actix_web::web::Json;
use interlock_protocol::api::identity::{Discovery, IdentityChange, Issuer, KeySet, WorkspaceIdentity};
use interlock_protocol::runner::IdentityTokens;

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(issuer_discovery, issuer_key_set, export_issuer, show_identity, update_identity, issue_identity_tokens);

/// Describe the issuer of jobs' tokens, as OpenID Connect Discovery asks.
#[utoipa::path(get, path = "/.well-known/openid-configuration", tag = "identity", security(()), responses((status = 200, body = Discovery)))]
async fn issuer_discovery(call: Call) -> Reply<Discovery> {
    Ok(Json(call.control.issuer_discovery()))
}

/// List the public keys that verify jobs' tokens.
#[utoipa::path(get, path = "/.well-known/jwks.json", tag = "identity", security(()), responses((status = 200, body = KeySet)))]
async fn issuer_key_set(call: Call) -> Reply<KeySet> {
    Ok(Json(call.control.issuer_key_set().await?))
}

/// Give both documents of the issuer, to be published elsewhere.
#[utoipa::path(get, path = "/api/v1/issuer", tag = "identity", security(()), responses((status = 200, body = Issuer)))]
async fn export_issuer(call: Call) -> Reply<Issuer> {
    Ok(Json(Issuer { discovery: call.control.issuer_discovery(), key_set: call.control.issuer_key_set().await? }))
}

/// Show a workspace's roles in the clouds, and what each cloud has to trust.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/identity", tag = "identity", responses((status = 200, body = WorkspaceIdentity)))]
async fn show_identity(call: Call) -> Reply<WorkspaceIdentity> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_identity(&actor, call.param("workspace")).await?))
}

/// Change a workspace's roles in the clouds. An open plan goes stale.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/workspaces/{workspace}/identity", tag = "identity", request_body = IdentityChange, responses((status = 200, body = WorkspaceIdentity)))]
async fn update_identity(call: Call, body: Body) -> Reply<WorkspaceIdentity> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_identity_update(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Issue fresh tokens for the job's clouds.
#[utoipa::path(post, path = "/api/v1/runner/jobs/{job}/identity", tag = "runner", responses((status = 200, body = IdentityTokens)))]
async fn issue_identity_tokens(call: Call) -> Reply<IdentityTokens> {
    let pass = call.job().await?;
    Ok(Json(call.control.job_identity_tokens(&pass).await?))
}
