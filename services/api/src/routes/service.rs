//! The server itself: its health and its description.

use actix_web::HttpResponse;

use crate::call::Call;
use crate::endpoint::{self, endpoints};

endpoints!(healthz, readyz, openapi);

/// Answer while the process is alive.
#[utoipa::path(get, path = "/healthz", tag = "service", security(()), responses((status = 200, body = String)))]
async fn healthz() -> &'static str {
    "alive\n"
}

/// Answer 200 while the database answers and the server is not shutting down.
#[utoipa::path(get, path = "/readyz", tag = "service", security(()), responses((status = 200, body = String), (status = 503, body = String)))]
async fn readyz(call: Call) -> HttpResponse {
    if call.control.is_ready().await {
        HttpResponse::Ok().body("ready\n")
    } else {
        HttpResponse::ServiceUnavailable().body("not ready\n")
    }
}

/// Describe this API.
#[utoipa::path(get, path = "/api/v1/openapi.json", tag = "service", security(()), responses((status = 200, body = Object)))]
async fn openapi() -> HttpResponse {
    HttpResponse::Ok().json(endpoint::openapi())
}
