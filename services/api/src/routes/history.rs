//! A state's history, and the inventory of objects.

use actix_web::web::Json;
use interlock_protocol::api::history::StateVersion;

use crate::call::Call;
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_state_versions);

/// List every version of the state.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/state/versions", tag = "state", responses((status = 200, body = Vec<StateVersion>)))]
async fn list_state_versions(call: Call) -> Reply<Vec<StateVersion>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.state_versions(&actor, call.param("workspace")).await?))
}
