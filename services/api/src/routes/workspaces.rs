//! Workspaces and their variables.

use actix_web::web::Json;
use interlock_protocol::api::{
    Changed, Done, NewWorkspace, Reason, SetVariable, Variable, VariableQuery, Workspace, WorkspaceChange,
};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_workspaces,
    create_workspace,
    show_workspace,
    update_workspace,
    delete_workspace,
    list_variables,
    set_variable,
    remove_variable
);

/// List workspaces.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces", tag = "workspaces", responses((status = 200, body = Vec<Workspace>)))]
async fn list_workspaces(call: Call) -> Reply<Vec<Workspace>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspaces(&actor).await?))
}

/// Create a workspace, and queue its first run.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces", tag = "workspaces", request_body = NewWorkspace, responses((status = 200, body = Workspace)))]
async fn create_workspace(call: Call, body: Body) -> Reply<Workspace> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_create(&actor, body.json().await?).await?))
}

/// Show a workspace.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}", tag = "workspaces", responses((status = 200, body = Workspace)))]
async fn show_workspace(call: Call) -> Reply<Workspace> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace(&actor, call.param("workspace")).await?))
}

/// Change settings. Weakening a gate becomes a request.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/workspaces/{workspace}", tag = "workspaces", request_body = WorkspaceChange, responses((status = 200, body = Changed)))]
async fn update_workspace(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_update(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Delete a workspace. With resources, this becomes a request.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/workspaces/{workspace}", tag = "workspaces", params(("reason" = Option<String>, Query)), responses((status = 200, body = Changed)))]
async fn delete_workspace(call: Call) -> Reply<Changed> {
    let actor = call.actor().await?;
    let reason: Reason = call.query()?;
    Ok(Json(call.control.workspace_delete(&actor, call.param("workspace"), reason).await?))
}

/// List variables, without the values of secrets.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/variables", tag = "workspaces", responses((status = 200, body = Vec<Variable>)))]
async fn list_variables(call: Call) -> Reply<Vec<Variable>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variables(&actor, call.param("workspace")).await?))
}

/// Set a variable. An open plan goes stale.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/variables/{key}", tag = "workspaces", request_body = SetVariable, responses((status = 200, body = Variable)))]
async fn set_variable(call: Call, body: Body) -> Reply<Variable> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_set(&actor, call.param("workspace"), call.param("key"), body.json().await?).await?))
}

/// Remove a variable. An open plan goes stale.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/workspaces/{workspace}/variables/{key}", tag = "workspaces", params(VariableQuery), responses((status = 200, body = Done)))]
async fn remove_variable(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_remove(&actor, call.param("workspace"), call.param("key"), &call.query()?).await?))
}
