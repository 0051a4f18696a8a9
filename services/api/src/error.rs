//! Errors as JSON replies.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError, web};
use interlock_control::Error;
use interlock_protocol::api::Problem;

pub(crate) type Result<T> = std::result::Result<T, ApiError>;
pub(crate) type Reply<T> = Result<web::Json<T>>;

#[derive(Debug)]
pub(crate) struct ApiError(pub Error);

/// The reply to a call that reached no handler, or was taken from it.
pub fn problem(error: Error) -> HttpResponse {
    ApiError(error).error_response()
}

/// `allowed` lists the methods that the route has.
pub(crate) fn wrong_method(allowed: &str) -> HttpResponse {
    let message = format!("This route takes only {allowed}. /api/v1/openapi.json describes it.");
    let problem = Problem { code: "method_not_allowed".to_owned(), message };
    HttpResponse::MethodNotAllowed().insert_header((header::ALLOW, allowed)).json(problem)
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        ApiError(error)
    }
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        if self.status_code().is_server_error() {
            self.0.log("request failed");
        }
        let mut response = HttpResponse::build(self.status_code());
        if let Error::Throttled { retry_after_seconds, .. } = self.0 {
            response.insert_header((header::RETRY_AFTER, retry_after_seconds));
        }
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.json(Problem { code: self.0.code().to_owned(), message: abridged(&self.to_string()) })
    }
}

/// A message can quote what was sent, at any length. Its cause comes first and its next step last, so both stay.
fn abridged(message: &str) -> String {
    const LONGEST_LINE_BYTES: usize = 16 << 10;
    const END_BYTES: usize = 300;
    let abridge = |line: &str| {
        if line.len() <= LONGEST_LINE_BYTES {
            return line.to_owned();
        }
        let (start, end) = (line.floor_char_boundary(END_BYTES), line.ceil_char_boundary(line.len() - END_BYTES));
        format!("{}…{}", &line[..start], &line[end..])
    };
    message.split_inclusive('\n').map(abridge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scripts rely on these, and the description does not list them.
    #[test]
    fn errors_keep_their_statuses_and_codes() {
        let text = String::new;
        for (error, status, code) in [
            (Error::Invalid(text()), 400, "invalid"),
            (Error::Refused(text()), 400, "invalid"),
            (Error::Unauthenticated(text()), 401, "unauthenticated"),
            (Error::CodeNeeded(text()), 401, "code_needed"),
            (Error::Forbidden(text()), 403, "forbidden"),
            (Error::StaleSignIn(text()), 403, "stale_sign_in"),
            (Error::NotFound(text()), 404, "not_found"),
            (Error::Conflict(text()), 409, "conflict"),
            (Error::TooLarge(text()), 413, "too_large"),
            (Error::Repository(text()), 422, "repository"),
            (Error::Throttled { message: text(), retry_after_seconds: 1 }, 429, "throttled"),
            (Error::Internal(text()), 500, "internal"),
            (Error::Outdated, 503, "unavailable"),
            (Error::DiskFull, 507, "disk_full"),
        ] {
            assert_eq!((error.status(), error.code()), (status, code));
        }
    }
}
