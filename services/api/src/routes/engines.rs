//! Credentials for private registries and modules.

use actix_web::web::Json;
use interlock_protocol::api::Done;
use interlock_protocol::api::engines::{Credential, SetCredential};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_credentials, set_credential, remove_credential);

/// List the hosts for which `init` has credentials.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/credentials", tag = "credentials", responses((status = 200, body = Vec<Credential>)))]
async fn list_credentials(call: Call) -> Reply<Vec<Credential>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.credentials(&actor).await?))
}

/// Set or replace the credential for a private registry or git host.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/credentials", tag = "credentials", request_body = SetCredential, responses((status = 200, body = Credential)))]
async fn set_credential(call: Call, body: Body) -> Reply<Credential> {
    let actor = call.actor().await?;
    Ok(Json(call.control.credential_set(&actor, body.json().await?).await?))
}

/// Remove a credential.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/credentials/{credential_kind}/{host}", tag = "credentials", responses((status = 200, body = Done)))]
async fn remove_credential(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.credential_remove(&actor, call.param("credential_kind"), call.param("host")).await?))
}
