//! Counts each call, of the API and of the pages, against its rate limit.

use std::net::Ipv4Addr;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, ContentType};
use actix_web::middleware::Next;
use actix_web::{HttpResponse, web};
use interlock_control::Control;
use interlock_protocol::api::Problem;
use interlock_protocol::client::RATE_LIMITED;

use super::Call;

pub async fn limit_rate(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let is_probe = matches!(request.path(), "/healthz" | "/readyz");
    if let Some(control) = request.app_data::<web::Data<Control>>().filter(|_| !is_probe) {
        // The router needs the only handle on the request, so this one ends before it is called.
        let call = Call { control: Control::clone(control), request: request.request().clone() };
        let token = call.credentials("bearer").or_else(|| call.basic_password()).or_else(|| session(&call));
        let peer = request.peer_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
        let hops: Vec<&str> =
            request.headers().get_all("x-forwarded-for").filter_map(|hop| hop.to_str().ok()).collect();
        if let Err(refusal) = control.count_call(token.as_deref(), peer, &hops.join(",")).await {
            let mut response = HttpResponse::TooManyRequests();
            response.insert_header((header::RETRY_AFTER, refusal.retry_after_seconds));
            let response = match call.header("accept").is_some_and(|accepted| accepted.contains("text/html")) {
                true => response.content_type(ContentType::plaintext()).body(refusal.to_string()),
                false => response.json(Problem { code: RATE_LIMITED.to_owned(), message: refusal.to_string() }),
            };
            return Ok(request.into_response(response).map_into_right_body());
        }
    }
    Ok(next.call(request).await?.map_into_left_body())
}

/// The name has a prefix over HTTPS.
fn session(call: &Call) -> Option<String> {
    let cookies = call.header("cookie")?;
    let mut cookies = cookies.split(';').filter_map(|cookie| cookie.split_once('='));
    cookies.find(|(name, _)| name.ends_with("interlock_session")).map(|(_, value)| value.to_owned())
}
