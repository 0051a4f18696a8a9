//! Policy.

use actix_web::web::Json;
use interlock_protocol::api::{Changed, Level, LevelPolicy, PolicyChange, WorkspacePolicy};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_policies, set_org_policy, set_label_policy, show_workspace_policy, set_workspace_policy);

/// List the policy of the organization and of each label.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/policies", tag = "policy", responses((status = 200, body = Vec<LevelPolicy>)))]
async fn list_policies(call: Call) -> Reply<Vec<LevelPolicy>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.policies(&actor).await?))
}

/// Change the organization's policy. Weakening a gate becomes a request.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/policy", tag = "policy", request_body = PolicyChange, responses((status = 200, body = Changed)))]
async fn set_org_policy(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.policy_set(&actor, Level::Organization, body.json().await?).await?))
}

/// Change a label's policy. Weakening a gate becomes a request.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/labels/{label}/policy", tag = "policy", request_body = PolicyChange, responses((status = 200, body = Changed)))]
async fn set_label_policy(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.policy_set(&actor, Level::Label(call.param("label").to_owned()), body.json().await?).await?))
}

/// Show the policy that holds in a workspace, and where each part comes from.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/policy", tag = "policy", responses((status = 200, body = WorkspacePolicy)))]
async fn show_workspace_policy(call: Call) -> Reply<WorkspacePolicy> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_policy(&actor, call.param("workspace")).await?))
}

/// Change a workspace's own policy. Weakening a gate becomes a request.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/workspaces/{workspace}/policy", tag = "policy", request_body = PolicyChange, responses((status = 200, body = Changed)))]
async fn set_workspace_policy(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(
        call.control
            .policy_set(&actor, Level::Workspace(call.param("workspace").to_owned()), body.json().await?)
            .await?,
    ))
}
