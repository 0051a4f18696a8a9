//! Freezes and reservations.

use actix_web::web::Json;
use interlock_protocol::api::{AllQuery, Changed, Freeze, NewFreeze, NewReservation, Reason, RunDetail};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_freezes, create_freeze, lift_freeze, reserve, unreserve);

/// List the freezes that are active or scheduled.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/freezes", tag = "freezes", params(AllQuery), responses((status = 200, body = Vec<Freeze>)))]
async fn list_freezes(call: Call) -> Reply<Vec<Freeze>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.freezes(&actor, &call.query()?).await?))
}

/// Freeze a workspace or a label: plans go on, and no apply starts.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/freezes", tag = "freezes", request_body = NewFreeze, responses((status = 200, body = Freeze)))]
async fn create_freeze(call: Call, body: Body) -> Reply<Freeze> {
    let actor = call.actor().await?;
    Ok(Json(call.control.freeze_create(&actor, body.json().await?).await?))
}

/// Lift a freeze early. For anyone but whoever set it, this becomes a request.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/freezes/{freeze}/lift", tag = "freezes", request_body = Reason, responses((status = 200, body = Changed)))]
async fn lift_freeze(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.freeze_lift(&actor, call.param("freeze"), body.json().await?).await?))
}

/// Reserve the workspace for this run, so that newer merges wait.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/runs/{run}/reservation", tag = "freezes", request_body = NewReservation, responses((status = 200, body = RunDetail)))]
async fn reserve(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_reserve(&actor, call.param("run"), body.json().await?).await?))
}

/// End the reservation. A merge that waited supersedes the run.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/runs/{run}/reservation", tag = "freezes", responses((status = 200, body = RunDetail)))]
async fn unreserve(call: Call) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_unreserve(&actor, call.param("run")).await?))
}
