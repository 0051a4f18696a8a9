//! Pools of runners, the queue, and quotas.

use actix_web::web::Json;
use interlock_control::pools::Keeper;
use interlock_protocol::api::pools::{
    IssuedRunnerToken, Pool, PoolChoice, PoolName, Queue, Quota, QuotaUse, WorkspacePools,
};
use interlock_protocol::api::{Changed, Done};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_pools,
    create_pool,
    show_pool,
    delete_pool,
    create_runner_token,
    revoke_runner_token,
    show_workspace_pools,
    set_workspace_pools,
    show_queue,
    show_quota,
    list_shared_pools,
    create_shared_pool,
    show_shared_pool,
    delete_shared_pool,
    create_shared_runner_token,
    revoke_shared_runner_token,
    list_quotas,
    set_quota
);

/// List the organization's pools and the shared ones, with their runners.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/pools", tag = "pools", responses((status = 200, body = Vec<Pool>)))]
async fn list_pools(call: Call) -> Reply<Vec<Pool>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pools(Keeper::Org(&actor)).await?))
}

/// Create a pool of the organization's own.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/pools", tag = "pools", request_body = PoolName, responses((status = 200, body = Pool)))]
async fn create_pool(call: Call, body: Body) -> Reply<Pool> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pool_create(Keeper::Org(&actor), body.json().await?).await?))
}

/// Show a pool.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/pools/{pool}", tag = "pools", responses((status = 200, body = Pool)))]
async fn show_pool(call: Call) -> Reply<Pool> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pool(Keeper::Org(&actor), call.param("pool")).await?))
}

/// Delete a pool that no workspace uses.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/pools/{pool}", tag = "pools", responses((status = 200, body = Done)))]
async fn delete_pool(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.pool_delete(Keeper::Org(&actor), call.param("pool")).await?))
}

/// Make a token for runners. For a pool that is in use, it works once a second person agrees.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/pools/{pool}/tokens", tag = "pools", request_body = PoolName, responses((status = 200, body = IssuedRunnerToken)))]
async fn create_runner_token(call: Call, body: Body) -> Reply<IssuedRunnerToken> {
    let actor = call.actor().await?;
    Ok(Json(call.control.runner_token_create(Keeper::Org(&actor), call.param("pool"), body.json().await?).await?))
}

/// Revoke a token. Applies that have begun go on.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/pools/{pool}/tokens/{token}", tag = "pools", responses((status = 200, body = Done)))]
async fn revoke_runner_token(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.runner_token_revoke(Keeper::Org(&actor), call.param("pool"), call.param("token")).await?))
}

/// Show where a workspace's plans and applies run.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/pools", tag = "pools", responses((status = 200, body = WorkspacePools)))]
async fn show_workspace_pools(call: Call) -> Reply<WorkspacePools> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_pools(&actor, call.param("workspace")).await?))
}

/// Ask to send a workspace's jobs to other pools.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/pools", tag = "pools", request_body = PoolChoice, responses((status = 200, body = Changed)))]
async fn set_workspace_pools(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.workspace_set_pools(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Show the runs that have a runner, and what the others wait for.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/queue", tag = "pools", responses((status = 200, body = Queue)))]
async fn show_queue(call: Call) -> Reply<Queue> {
    let actor = call.actor().await?;
    Ok(Json(call.control.queue(&actor).await?))
}

/// Show the organization's quota, and what it uses.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/quota", tag = "pools", responses((status = 200, body = QuotaUse)))]
async fn show_quota(call: Call) -> Reply<QuotaUse> {
    let actor = call.actor().await?;
    Ok(Json(call.control.quota(&actor).await?))
}

/// List the shared pools, with their runners.
#[utoipa::path(get, path = "/api/v1/admin/pools", tag = "pools", responses((status = 200, body = Vec<Pool>)))]
async fn list_shared_pools(call: Call) -> Reply<Vec<Pool>> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.pools(Keeper::Installation(&admin)).await?))
}

/// Create a pool that every organization may use.
#[utoipa::path(post, path = "/api/v1/admin/pools", tag = "pools", request_body = PoolName, responses((status = 200, body = Pool)))]
async fn create_shared_pool(call: Call, body: Body) -> Reply<Pool> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.pool_create(Keeper::Installation(&admin), body.json().await?).await?))
}

/// Show a shared pool.
#[utoipa::path(get, path = "/api/v1/admin/pools/{pool}", tag = "pools", responses((status = 200, body = Pool)))]
async fn show_shared_pool(call: Call) -> Reply<Pool> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.pool(Keeper::Installation(&admin), call.param("pool")).await?))
}

/// Delete a shared pool that no workspace uses.
#[utoipa::path(delete, path = "/api/v1/admin/pools/{pool}", tag = "pools", responses((status = 200, body = Done)))]
async fn delete_shared_pool(call: Call) -> Reply<Done> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.pool_delete(Keeper::Installation(&admin), call.param("pool")).await?))
}

/// Make a token for runners of a shared pool.
#[utoipa::path(post, path = "/api/v1/admin/pools/{pool}/tokens", tag = "pools", request_body = PoolName, responses((status = 200, body = IssuedRunnerToken)))]
async fn create_shared_runner_token(call: Call, body: Body) -> Reply<IssuedRunnerToken> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(
        call.control.runner_token_create(Keeper::Installation(&admin), call.param("pool"), body.json().await?).await?,
    ))
}

/// Revoke a token of a shared pool. Applies that have begun go on.
#[utoipa::path(delete, path = "/api/v1/admin/pools/{pool}/tokens/{token}", tag = "pools", responses((status = 200, body = Done)))]
async fn revoke_shared_runner_token(call: Call) -> Reply<Done> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(
        call.control.runner_token_revoke(Keeper::Installation(&admin), call.param("pool"), call.param("token")).await?,
    ))
}

/// List each organization's quota, and what it uses.
#[utoipa::path(get, path = "/api/v1/admin/quotas", tag = "pools", responses((status = 200, body = Vec<QuotaUse>)))]
async fn list_quotas(call: Call) -> Reply<Vec<QuotaUse>> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.quotas(&admin).await?))
}

/// Replace an organization's quota. What is left out has no limit.
#[utoipa::path(put, path = "/api/v1/admin/quotas/{tenant}", tag = "pools", request_body = Quota, responses((status = 200, body = QuotaUse)))]
async fn set_quota(call: Call, body: Body) -> Reply<QuotaUse> {
    let admin = call.control.admin(&call.caller().await?).await?;
    Ok(Json(call.control.quota_set(&admin, call.param("tenant"), body.json().await?).await?))
}
