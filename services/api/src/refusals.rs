//! The one place where refusals become audit events, for the API and the pages alike.
//!
//! Whoever admits a caller to an organization leaves the [`Actor`] in the request's extensions. A handler that turns a
//! refusal into a reply of its own, such as a form that is shown again, leaves the [`Error`] there too.

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::middleware::Next;
use actix_web::{HttpMessage, web};
use interlock_control::{Actor, Attempt, Control, Error};

use crate::error::ApiError;

pub async fn record_refusal(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let response = next.call(request).await?;
    let request = response.request();
    let refused =
        refusal_in(&response).and_then(|message| Some((request.extensions().get::<Actor>()?.clone(), message)));
    if let Some(((actor, message), control)) = refused.zip(request.app_data::<web::Data<Control>>()) {
        let attempt = Attempt {
            method: request.method().as_str(),
            path: request.path(),
            workspace: request.match_info().get("workspace"),
            run: request.match_info().get("run"),
        };
        control.note_refusal(&actor, attempt, response.status().as_u16(), &message).await;
    }
    Ok(response)
}

fn refusal_in<Body>(response: &ServiceResponse<Body>) -> Option<String> {
    let (extensions, failure) = (response.request().extensions(), response.response().error());
    match extensions.get::<Error>().or_else(|| Some(&failure?.as_error::<ApiError>()?.0)) {
        Some(error) => error.is_refusal().then(|| error.to_string()),
        None if matches!(response.status(), StatusCode::FORBIDDEN | StatusCode::CONFLICT) => {
            Some(failure.map_or_else(|| response.status().to_string(), ToString::to_string))
        }
        None => None,
    }
}
