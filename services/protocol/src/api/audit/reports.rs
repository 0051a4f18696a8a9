//! Reports, and the view of weakened guards. All of them follow from audit events alone.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::{IntoParams, ToSchema};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ReportKind {
    Changes,
    Exceptions,
    Roles,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ReportQuery {
    /// A day such as `2030-01-31`, in UTC, or an RFC 3339 time.
    pub since: Option<String>,
    /// The last day, or the first time that is left out.
    pub until: Option<String>,
    pub workspace: Option<String>,
    /// Only rows with a lower `seq`. A CSV file has all rows.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

/// Something that an apply really did to an object.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReportedChange {
    pub seq: i64,
    pub at: DateTime<Utc>,
    pub workspace: String,
    pub run: String,
    /// `created`, `updated`, `destroyed`, `forgotten`, `imported` or `moved`.
    pub effect: String,
    /// What the plan's line said, such as `replace`.
    pub action: String,
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    /// The key of the object, if it was a deposed one.
    pub deposed: Option<String>,
    pub commit: String,
    pub subject: String,
    pub author: String,
    /// The authors of all commits since the last accepted run.
    pub authors: Vec<String>,
    /// The addresses of the pull requests that brought those commits.
    pub pull_requests: Vec<String>,
    /// Who approved those on the forge.
    pub reviewers: Vec<String>,
    pub asked_by: Option<String>,
    pub signed_by: Vec<String>,
    pub reason: Option<String>,
    pub exempted_by: Option<String>,
    pub approved_by: Option<String>,
}

/// Something that did not go the ordinary way.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReportedException {
    pub seq: i64,
    pub at: DateTime<Utc>,
    pub kind: ExceptionKind,
    pub what: String,
    pub person: Option<String>,
    pub second_person: Option<String>,
    pub workspace: Option<String>,
    pub run: Option<String>,
    pub address: Option<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ExceptionKind {
    ActedAlone,
    SelfSignOff,
    Exemption,
    BreakGlass,
    ForceUnlock,
    StateReplaced,
    FreezeLifted,
    OutcomeUnknown,
    StreamRemoved,
}

/// One stretch of time in which someone held a role or a grant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RoleHeld {
    /// A person's name, or `token:NAME`.
    pub holder: String,
    /// A role, or the grant `raw_state` or `break_glass`.
    pub role: String,
    /// Null for the whole organization.
    pub workspace: Option<String>,
    pub from: DateTime<Utc>,
    /// Null if it is still held.
    pub until: Option<DateTime<Utc>>,
    /// Who gave it, or confirmed the request for it.
    pub granted_by: String,
    pub ended_by: Option<String>,
    /// Who asked for it, where that took a request.
    pub requested_by: Option<String>,
    /// Who asked for its end, where that took a request.
    pub end_requested_by: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct WeakeningQuery {
    /// A pattern over the addresses of blocks, with `*` and `?`.
    pub pattern: Option<String>,
    pub workspace: Option<String>,
    #[param(inline)]
    pub status: Option<WeakeningStatus>,
    /// A day such as `2030-01-31`, in UTC, or an RFC 3339 time.
    pub since: Option<String>,
    /// The last day, or the first time that is left out.
    pub until: Option<String>,
    /// Only rows with a lower `seq`.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

/// A guard that a commit weakened, however often that was planned.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Weakening {
    pub seq: i64,
    pub at: DateTime<Utc>,
    pub workspace: String,
    pub address: String,
    /// Such as `prevent_destroy_removed`.
    pub kind: String,
    pub message: Option<String>,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub commit: Option<String>,
    /// Null where no commit is behind it, as when a variable or a new release of a module weakened the guard.
    pub author: Option<String>,
    /// The run that applied it, or else the last that planned it.
    pub run: String,
    pub signed_by: Vec<String>,
    pub status: WeakeningStatus,
    pub restored: Option<Sequel>,
    /// The first destruction of an object of the block while the guard was weak.
    pub destroyed: Option<Sequel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WeakeningStatus {
    /// Its run is still open.
    Pending,
    NotApplied,
    /// Applied, and the guard is not back.
    InForce,
    Restored,
    /// Applied, and the resource or its workspace is gone.
    Gone,
}

/// A later run.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Sequel {
    pub at: DateTime<Utc>,
    pub run: String,
    pub commit: Option<String>,
}
