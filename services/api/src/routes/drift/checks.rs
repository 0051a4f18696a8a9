//! Drift checks, their outcomes and their schedules.

use actix_web::web::Json;
use interlock_control::drift::checks::Scope;
use interlock_protocol::api::drift::checks::{Check, CheckSchedule, DriftOverview, DriftStatus, NewCheckSchedule};
use interlock_protocol::api::{Done, RunDetail, RunQuery};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    start_check,
    list_checks,
    list_drift_statuses,
    show_drift_status,
    show_drift_overview,
    list_schedules,
    set_workspace_schedule,
    remove_workspace_schedule,
    set_label_schedule,
    remove_label_schedule
);

/// Queue a drift check: a whole plan of the last accepted commit, which can never be applied.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/checks", tag = "drift", responses((status = 200, body = RunDetail)))]
async fn start_check(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_check(&actor, call.param("workspace")).await?))
}

/// List a workspace's drift checks, scheduled ones too.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/checks", tag = "drift", params(RunQuery), responses((status = 200, body = Vec<Check>)))]
async fn list_checks(call: Call) -> Reply<Vec<Check>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_checks(&actor, call.param("workspace"), &call.query()?).await?))
}

/// List what each workspace's checks say. What needs attention comes first.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/status", tag = "drift", responses((status = 200, body = Vec<DriftStatus>)))]
async fn list_drift_statuses(call: Call) -> Reply<Vec<DriftStatus>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_statuses(&actor).await?))
}

/// Show what a workspace's checks say.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/status", tag = "drift", responses((status = 200, body = DriftStatus)))]
async fn show_drift_status(call: Call) -> Reply<DriftStatus> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_status(&actor, call.param("workspace")).await?))
}

/// Count the open drift by kind and age, and for each of the last 30 days.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/overview", tag = "drift", responses((status = 200, body = DriftOverview)))]
async fn show_drift_overview(call: Call) -> Reply<DriftOverview> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_overview(&actor).await?))
}

/// List the schedules of drift checks.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/drift/schedules", tag = "drift", responses((status = 200, body = Vec<CheckSchedule>)))]
async fn list_schedules(call: Call) -> Reply<Vec<CheckSchedule>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_schedules(&actor).await?))
}

/// Set a workspace's own schedule, which replaces those of its labels.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/schedule", tag = "drift", request_body = NewCheckSchedule, responses((status = 200, body = CheckSchedule)))]
async fn set_workspace_schedule(call: Call, body: Body) -> Reply<CheckSchedule> {
    let actor = call.actor().await?;
    Ok(Json(
        call.control.drift_schedule_set(&actor, Scope::Workspace(call.param("workspace")), body.json().await?).await?,
    ))
}

/// Remove a workspace's own schedule.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/workspaces/{workspace}/drift/schedule", tag = "drift", responses((status = 200, body = Done)))]
async fn remove_workspace_schedule(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_schedule_remove(&actor, Scope::Workspace(call.param("workspace"))).await?))
}

/// Set the schedule of every workspace that carries a label.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/drift/schedules/labels/{label}", tag = "drift", request_body = NewCheckSchedule, responses((status = 200, body = CheckSchedule)))]
async fn set_label_schedule(call: Call, body: Body) -> Reply<CheckSchedule> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_schedule_set(&actor, Scope::Label(call.param("label")), body.json().await?).await?))
}

/// Remove a label's schedule.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/drift/schedules/labels/{label}", tag = "drift", responses((status = 200, body = Done)))]
async fn remove_label_schedule(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.drift_schedule_remove(&actor, Scope::Label(call.param("label"))).await?))
}
