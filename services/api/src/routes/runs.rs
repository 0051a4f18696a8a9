//! Runs.

use actix_web::web::Json;
use interlock_protocol::api::{Approve, Log, LogQuery, NewRun, Reason, Run, RunDetail, RunQuery, SignOff, WaitQuery};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_runs,
    start_run,
    show_run,
    wait_for_run,
    read_log,
    sign_off,
    approve_run,
    reject_run,
    cancel_run,
    kill_run,
    plan_again
);

/// List a workspace's runs.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/runs", tag = "runs", params(RunQuery), responses((status = 200, body = Vec<Run>)))]
async fn list_runs(call: Call) -> Reply<Vec<Run>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.runs(&actor, call.param("workspace"), &call.query()?).await?))
}

/// Queue a run of the branch's head, in place of the open one.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/runs", tag = "runs", request_body = NewRun, responses((status = 200, body = RunDetail)))]
async fn start_run(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_start(&actor, call.param("workspace"), body.json().await?).await?))
}

/// Show a run with its review.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}", tag = "runs", responses((status = 200, body = RunDetail)))]
async fn show_run(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run(&actor, call.param("run")).await?))
}

/// Show a run once it has settled, or when the wait is over.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/wait", tag = "runs", params(WaitQuery), responses((status = 200, body = RunDetail)))]
async fn wait_for_run(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_wait(&actor, call.param("run"), &call.query()?).await?))
}

/// Read a stretch of a run's log.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/log", tag = "runs", params(LogQuery), responses((status = 200, body = Log)))]
async fn read_log(call: Call) -> Reply<Log> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_log(&actor, call.param("run"), &call.query()?).await?))
}

/// Sign items of the plan that has this digest.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/sign-off", tag = "runs", request_body = SignOff, responses((status = 200, body = RunDetail)))]
async fn sign_off(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_sign(&actor, call.param("run"), body.json().await?).await?))
}

/// Approve a run whose items are all signed.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/approve", tag = "runs", request_body = Approve, responses((status = 200, body = RunDetail)))]
async fn approve_run(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_approve(&actor, call.param("run"), body.json().await?).await?))
}

/// Refuse a run.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/reject", tag = "runs", request_body = Reason, responses((status = 200, body = RunDetail)))]
async fn reject_run(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_reject(&actor, call.param("run"), body.json().await?).await?))
}

/// Cancel a run. An apply is interrupted once, and saves its state.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/cancel", tag = "runs", responses((status = 200, body = RunDetail)))]
async fn cancel_run(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_cancel(&actor, call.param("run")).await?))
}

/// Kill a cancelled apply that does not stop. This holds the workspace.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/kill", tag = "runs", responses((status = 200, body = RunDetail)))]
async fn kill_run(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_kill(&actor, call.param("run")).await?))
}

/// Queue the same kind of run again, and show the new one.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/plan-again", tag = "runs", responses((status = 200, body = RunDetail)))]
async fn plan_again(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_plan_again(&actor, call.param("run")).await?))
}
