//! Changes that wait for a second person.

use actix_web::web::Json;
use interlock_protocol::api::{Request, RequestQuery};

use crate::call::Call;
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_requests, show_request, approve_request, reject_request);

/// List the requests that wait.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/requests", tag = "requests", params(RequestQuery), responses((status = 200, body = Vec<Request>)))]
async fn list_requests(call: Call) -> Reply<Vec<Request>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.requests(&actor, &call.query()?).await?))
}

/// Show a request.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/requests/{request}", tag = "requests", responses((status = 200, body = Request)))]
async fn show_request(call: Call) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.request(&actor, call.param("request")).await?))
}

/// Confirm another person's request, which carries it out.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/requests/{request}/approve", tag = "requests", responses((status = 200, body = Request)))]
async fn approve_request(call: Call) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.request_approve(&actor, call.param("request")).await?))
}

/// Refuse or withdraw a request.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/requests/{request}/reject", tag = "requests", responses((status = 200, body = Request)))]
async fn reject_request(call: Call) -> Reply<Request> {
    let actor = call.actor().await?;
    Ok(Json(call.control.request_reject(&actor, call.param("request")).await?))
}
