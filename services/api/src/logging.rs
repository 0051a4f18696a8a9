//! One log line per request.

use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;

/// Logs the route's pattern and not the path, which can hold an invitation's code.
pub async fn log_request(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let (started, method) = (Instant::now(), request.method().clone());
    let response = next.call(request).await?;
    let route = response.request().match_pattern().unwrap_or_default();
    let (status, milliseconds) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
    let is_routine = route.starts_with("/api/v1/runner/") || matches!(&*route, "/healthz" | "/readyz");
    if is_routine && response.status().is_success() {
        tracing::debug!(%method, route, status, milliseconds, "request");
    } else {
        tracing::info!(%method, route, status, milliseconds, "request");
    }
    Ok(response)
}
