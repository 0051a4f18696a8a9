//! A forge's answer, and what it means when it is not a success.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{ForgeError, Kind};

/// What GitHub asks for when it names no time.
const USUAL_WAIT_SECONDS: i64 = 60;
/// No forge counts calls over more than an hour.
const LONGEST_WAIT_SECONDS: i64 = 60 * 60;
const MAX_SHOWN_CHARS: usize = 200;

#[derive(Clone)]
pub(super) struct Answer {
    /// Such as `GET /user`.
    pub call: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The forge's own words, which may repeat a secret.
    pub fn message(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let parts = ["/message", "/errors/0/message", "/error_description", "/error"].map(|field| body.pointer(field));
        let parts = parts.into_iter().flatten().filter(|part| !part.is_null());
        parts.map(|part| part.as_str().map_or_else(|| part.to_string(), str::to_owned)).collect::<Vec<_>>().join(": ")
    }

    /// GitHub answers 403 for its limits as well as for a missing permission.
    pub fn wait(&self, now: DateTime<Utc>) -> Option<Duration> {
        let is_spent = self.header("x-ratelimit-remaining").or(self.header("ratelimit-remaining")) == Some("0");
        let is_limit = match self.status {
            429 => true,
            403 if is_spent || self.message().to_lowercase().contains("rate limit") => true,
            403 | 503 => self.header("retry-after").is_some(),
            _ => false,
        };
        if !is_limit {
            return None;
        }
        // The forge's times are measured against its own clock.
        let now = self.header("date").and_then(http_date).unwrap_or(now.timestamp());
        let asked =
            self.header("retry-after").and_then(|text| text.parse().ok().or(http_date(text).map(|at| at - now)));
        let reset = self.header("x-ratelimit-reset").or(self.header("ratelimit-reset")).filter(|_| is_spent);
        let reset = reset.and_then(|text| text.parse::<i64>().ok()).map(|at| at.saturating_sub(now));
        let seconds = asked.or(reset).unwrap_or(USUAL_WAIT_SECONDS).clamp(1, LONGEST_WAIT_SECONDS);
        Some(Duration::from_secs(seconds.unsigned_abs()))
    }

    pub fn error(&self, kind: Kind, secrets: &[String]) -> ForgeError {
        let message = secrets.iter().fold(self.message(), |message, secret| message.replace(secret, "[secret]"));
        let shown: String = message.chars().filter(|c| !c.is_control()).take(MAX_SHOWN_CHARS).collect();
        let said = if shown.is_empty() { String::new() } else { format!(" ({shown})") };
        let cause = format!("{kind} answered {}{said} to {}.", self.status, self.call);
        let with = |advice: &str| format!("{cause} {advice}");
        match self.status {
            300..=399 => ForgeError::Refused(with(
                "A redirect is never followed. If the project was renamed or moved, disconnect the forge and connect \
                 it under the new name.",
            )),
            401 => ForgeError::Refused(with("The token or key is wrong, expired or revoked. Supply a new one.")),
            403 => ForgeError::Refused(with("Grant the token or App the permission for this.")),
            404 | 410 => ForgeError::NotFound(with(
                "Check the forge's kind and address, the project's name, and that the token or App may see it.",
            )),
            408 | 409 | 500.. => ForgeError::Unavailable(with("Try again later.")),
            _ => ForgeError::Refused(cause),
        }
    }
}

fn http_date(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc2822(text).ok().map(|at| at.timestamp())
}
