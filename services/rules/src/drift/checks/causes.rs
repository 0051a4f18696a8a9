//! Why a check could not tell, and what to do about that.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckCause {
    Denied,
    CredentialsExpired,
    Throttled,
    Unreachable,
    TimedOut,
    NoRunner,
    OverlappedApply,
    Held,
    MassDisappearance,
    DoubtfulDeletion,
    StateLost,
    GuardTripped,
    Other,
}

/// Phrases in lower case. The first cause that matches stands, because clouds also
/// answer 403 to an expired token and to too many calls.
const WORDING: [(CheckCause, &[&str]); 4] = [
    (
        CheckCause::CredentialsExpired,
        &[
            "expiredtoken",
            "requestexpired",
            "expiredauthenticationtoken",
            "invalid_grant",
            "token is expired",
            "token has expired",
            "token expired",
            "credentials have expired",
        ],
    ),
    (
        CheckCause::Throttled,
        &[
            "throttling",
            "throttled",
            "requestlimitexceeded",
            "ratelimitexceeded",
            "rate exceeded",
            "rate limit",
            "toomanyrequests",
            "too many requests",
            "api error slowdown",
            "retry quota exceeded",
        ],
    ),
    (
        CheckCause::Denied,
        &[
            "accessdenied",
            "access denied",
            "unauthorizedoperation",
            "authorizationfailed",
            "authorizationerror",
            "invalidclienttokenid",
            "not authorized",
            "is forbidden",
            "no valid credential sources",
            "endpoint invalid auth",
            "endpoint requires auth",
        ],
    ),
    (
        CheckCause::Unreachable,
        &[
            "request send failed",
            "connection refused",
            "giving up after",
            "connection reset",
            "no such host",
            "i/o timeout",
            "handshake timeout",
            "context deadline exceeded",
            "timed out",
        ],
    ),
];

/// What stands before an HTTP status. A number alone could be a line, a port or part of an identifier.
const BEFORE_A_STATUS: [&str; 8] =
    ["statuscode: ", "statuscode=", "status code: ", "status code ", "status ", "status: ", "error ", "error: "];

impl CheckCause {
    /// From what the engine wrote as it failed. This only chooses the advice: the outcome is the same for any cause.
    pub fn of_error(error: &str) -> CheckCause {
        // The engine wraps its lines anywhere.
        let text = error.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let matches = |(cause, phrases): &&(CheckCause, &[&str])| {
            phrases.iter().any(|phrase| text.contains(phrase))
                || cause.statuses().iter().any(|status| names_status(&text, status))
        };
        WORDING.iter().find(matches).map_or(CheckCause::Other, |(cause, _)| *cause)
    }

    /// From the types of the objects that read as gone. The AWS provider takes any failure to reach a bucket for its
    /// deletion. A bucket's settings vanish only on the service's word, and so confirm it.
    pub fn of_vanished(types: &[&str]) -> Option<CheckCause> {
        let is_confirmed = types.iter().any(|name| name.starts_with("aws_s3_bucket_"));
        (types.contains(&"aws_s3_bucket") && !is_confirmed).then_some(CheckCause::DoubtfulDeletion)
    }

    /// Providers try again for a long time when they are throttled, so running out of time often means the same.
    pub fn is_setback(self) -> bool {
        matches!(self, CheckCause::Throttled | CheckCause::TimedOut)
    }

    /// The cause and the next step.
    pub fn explain(self, workspace: &str) -> String {
        let (check, show) =
            (format!("`interlock drift check {workspace}`"), format!("`interlock workspace show {workspace}`"));
        let confirm = format!(
            "apply `interlock run start {workspace} --refresh-only`, after which checks report the deletion as drift"
        );
        match self {
            CheckCause::Denied => format!(
                "Access was denied. Give the credentials of the plan phase the right to read all that the workspace manages, then run {check}."
            ),
            CheckCause::CredentialsExpired => {
                format!("The credentials have expired. Renew those of the plan phase, then run {check}.")
            }
            CheckCause::Throttled => "The provider's API throttled the check. Scheduled checks back off by themselves; if this stays, choose a slower schedule.".to_owned(),
            CheckCause::Unreachable => format!(
                "A service that the plan reads did not answer. Check the runner's way to it, then run {check}."
            ),
            CheckCause::TimedOut => "The check ran out of time. Its log shows what it was reading: a service may be silent, or throttling. A large workspace may need a longer --check-timeout on the server.".to_owned(),
            CheckCause::NoRunner => format!(
                "No runner took the check in time. See whether the workspace's runners are up and have room, then run {check}."
            ),
            CheckCause::OverlappedApply => format!(
                "An apply or another change of state overlapped the check, and would look like drift. Run {check} once that has ended."
            ),
            CheckCause::Held => {
                format!("The workspace is held, so its state may not say what exists. {show} gives the way out.")
            }
            CheckCause::MassDisappearance => format!(
                "Many objects read as gone at once, which most likely means a wrong account, region or permission. Check the provider's settings and the credentials of the plan phase. If the objects really are gone, {confirm}."
            ),
            CheckCause::DoubtfulDeletion => format!(
                "An S3 bucket reads as gone, but the AWS provider says that too when it is denied, throttled or gets no answer. Look whether the bucket exists. If it does, mend the access and run {check}; if not, {confirm}."
            ),
            CheckCause::StateLost => format!(
                "The state is not the one that Interlock knows. `interlock run start {workspace}` shows how it differs, and the ways out."
            ),
            CheckCause::GuardTripped => "The plan would destroy an object that has prevent_destroy, so the engine stopped early. Something has probably drifted: the check's review shows the line.".to_owned(),
            CheckCause::Other => format!("The plan failed. Read the check's error and log, then run {check}."),
        }
    }

    fn statuses(self) -> &'static [&'static str] {
        match self {
            CheckCause::Throttled => &["429"],
            CheckCause::Denied => &["401", "403"],
            CheckCause::Unreachable => &["502", "503", "504"],
            _ => &[],
        }
    }
}

fn names_status(text: &str, status: &str) -> bool {
    text.match_indices(status).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + status.len()..]);
        BEFORE_A_STATUS.iter().any(|words| before.ends_with(words)) && !after.starts_with(char::is_alphanumeric)
    })
}
