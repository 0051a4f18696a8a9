//! The audit log.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEvent {
    pub format_version: u32,
    pub org: String,
    /// Counts from 1 in its organization, without gaps.
    pub seq: i64,
    pub at: DateTime<Utc>,
    /// Such as `run.signed` or `resource.destroyed`.
    pub kind: String,
    /// A person's name, `token:NAME`, or `system:` and a part of Interlock.
    pub actor: String,
    pub workspace: Option<String>,
    pub run: Option<String>,
    pub address: Option<String>,
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    pub real_id: Option<String>,
    #[schema(value_type = Object)]
    pub details: Map<String, Value>,
    /// The hash of the event before.
    pub prev: String,
    pub hash: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// A pattern over addresses, types and real identifiers, with `*` and `?`.
    pub pattern: Option<String>,
    pub workspace: Option<String>,
    pub run: Option<String>,
    /// A kind, or its part before the dot.
    pub kind: Option<String>,
    pub actor: Option<String>,
    /// Only events with a lower `seq`.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DestroyedQuery {
    /// A pattern over addresses, types and real identifiers, with `*` and `?`.
    pub pattern: String,
    /// Only destructions with a lower `seq`.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

/// An object that an apply really destroyed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Destruction {
    pub seq: i64,
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    pub arn: Option<String>,
    /// `delete` or `replace`.
    pub action: String,
    pub workspace: String,
    pub run: String,
    pub commit: String,
    pub subject: String,
    /// The commit's author, by email.
    pub author: String,
    /// The authors of all commits since the last accepted run.
    pub authors: Vec<String>,
    /// Who asked for the destroy, replace or target.
    pub asked_by: Option<String>,
    pub signed_by: Vec<String>,
    pub reason: Option<String>,
    pub approved_by: Option<String>,
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditKey {
    /// The Ed25519 public key that checks this organization's exports.
    pub key: String,
}
