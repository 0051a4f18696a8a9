//! Variables that workspaces share, and which value a workspace gets.

use actix_web::web::Json;
use interlock_protocol::api::variable_sets::{
    EffectiveVariables, NewVariableSet, VarFiles, VariableSet, VariableSetChange, VariableSources,
};
use interlock_protocol::api::{Done, SetVariable, VariableQuery};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_variable_sets,
    create_variable_set,
    show_variable_set,
    update_variable_set,
    delete_variable_set,
    set_shared_variable,
    remove_shared_variable,
    show_effective_variables,
    show_variable_sources,
    set_var_files,
    admit_label
);

/// List the variable sets, without the values of secrets.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/variable-sets", tag = "variables", responses((status = 200, body = Vec<VariableSet>)))]
async fn list_variable_sets(call: Call) -> Reply<Vec<VariableSet>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_sets(&actor).await?))
}

/// Create a variable set.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/variable-sets", tag = "variables", request_body = NewVariableSet, responses((status = 200, body = VariableSet)))]
async fn create_variable_set(call: Call, body: Body) -> Reply<VariableSet> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_set_create(&actor, body.json().await?).await?))
}

/// Show a variable set, and the workspaces that it reaches.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/variable-sets/{set}", tag = "variables", responses((status = 200, body = VariableSet)))]
async fn show_variable_set(call: Call) -> Reply<VariableSet> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_set_named(&actor, call.param("set")).await?))
}

/// Change whom a set reaches, or its priority. The open plans that this concerns go stale.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/variable-sets/{set}", tag = "variables", request_body = VariableSetChange, responses((status = 200, body = VariableSet)))]
async fn update_variable_set(call: Call, body: Body) -> Reply<VariableSet> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_set_update(&actor, call.param("set"), body.json().await?).await?))
}

/// Delete a variable set. The open plans that it reached go stale.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/variable-sets/{set}", tag = "variables", responses((status = 200, body = Done)))]
async fn delete_variable_set(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_set_delete(&actor, call.param("set")).await?))
}

/// Set a variable of a set. The open plans that it reaches go stale.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/variable-sets/{set}/variables/{key}", tag = "variables", request_body = SetVariable, responses((status = 200, body = VariableSet)))]
async fn set_shared_variable(call: Call, body: Body) -> Reply<VariableSet> {
    let actor = call.actor().await?;
    Ok(Json(call.control.shared_variable_set(&actor, call.param("set"), call.param("key"), body.json().await?).await?))
}

/// Remove a variable of a set. The open plans that it reaches go stale.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/variable-sets/{set}/variables/{key}", tag = "variables", params(VariableQuery), responses((status = 200, body = VariableSet)))]
async fn remove_shared_variable(call: Call) -> Reply<VariableSet> {
    let actor = call.actor().await?;
    Ok(Json(call.control.shared_variable_remove(&actor, call.param("set"), call.param("key"), &call.query()?).await?))
}

/// Show which value each variable gets, and which values that hides.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/effective-variables", tag = "variables", responses((status = 200, body = EffectiveVariables)))]
async fn show_effective_variables(call: Call) -> Reply<EffectiveVariables> {
    let actor = call.actor().await?;
    Ok(Json(call.control.effective_variables(&actor, call.param("workspace")).await?))
}

/// Show the sets and the files of variables that a workspace draws on.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/variable-sources", tag = "variables", responses((status = 200, body = VariableSources)))]
async fn show_variable_sources(call: Call) -> Reply<VariableSources> {
    let actor = call.actor().await?;
    Ok(Json(call.control.variable_sources(&actor, call.param("workspace")).await?))
}

/// Replace the workspace's files of variables. An open plan goes stale.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/var-files", tag = "variables", request_body = VarFiles, responses((status = 200, body = VariableSources)))]
async fn set_var_files(call: Call, body: Body) -> Reply<VariableSources> {
    let actor = call.actor().await?;
    Ok(Json(call.control.var_files_set(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Let a label that the workspace's own admin gave it select sets.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/labels/{label}/admit", tag = "variables", responses((status = 200, body = VariableSources)))]
async fn admit_label(call: Call) -> Reply<VariableSources> {
    let actor = call.actor().await?;
    Ok(Json(call.control.label_admit(&actor, call.param("workspace"), call.param("label")).await?))
}
