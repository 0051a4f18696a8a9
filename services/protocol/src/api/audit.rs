//! The audit log.

mod reports;
mod streams;

use chrono::{DateTime, Utc};
pub use reports::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use streams::*;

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

impl AuditEvent {
    /// A detail, if it is text.
    pub fn text(&self, detail: &str) -> Option<&str> {
        self.details.get(detail)?.as_str()
    }

    /// A detail that is one text or a list of them.
    pub fn texts(&self, detail: &str) -> impl Iterator<Item = &str> + use<'_> {
        let values = match self.details.get(detail) {
            Some(Value::Array(values)) => values.as_slice(),
            value => value.map_or(&[][..], std::slice::from_ref),
        };
        values.iter().filter_map(Value::as_str)
    }

    /// Whether a detail is there, and neither null nor false.
    pub fn has(&self, detail: &str) -> bool {
        !matches!(self.details.get(detail), None | Some(Value::Null | Value::Bool(false)))
    }

    /// Who wrote the commit, unless that is merely the one that was planned.
    pub fn author(&self) -> Option<&str> {
        self.text("author").filter(|_| self.details.get("traced") != Some(&Value::Bool(false)))
    }

    /// Its address, and those from which `moved` blocks brought the resource there.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.address.as_deref().into_iter().chain(self.texts("former_addresses"))
    }

    pub fn real_ids(&self) -> impl Iterator<Item = &str> {
        self.real_id.as_deref().into_iter().chain(self.text("arn"))
    }

    /// Everything that a pattern is matched against.
    pub fn object_names(&self) -> impl Iterator<Item = &str> {
        self.addresses().chain(self.resource_type.as_deref()).chain(self.real_ids())
    }

    /// Whoever acted, had a part or was concerned, by name or commit address.
    pub fn people(&self) -> impl Iterator<Item = &str> {
        const PARTS: [&str; 8] =
            ["author", "authors", "asked_by", "signed_by", "approved_by", "requested_by", "acts_for", "admin"];
        let is_about_a_person =
            ["member.", "account.", "break_glass.", "freeze.passed"].iter().any(|kind| self.kind.starts_with(kind));
        let subject = self.text("name").filter(|_| is_about_a_person);
        let actor = Some(self.actor.as_str()).filter(|actor| !actor.starts_with("system:"));
        actor.into_iter().chain(subject).chain(PARTS.into_iter().flat_map(|part| self.texts(part)))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    /// A pattern over addresses, types and real identifiers, with `*` and `?`.
    pub pattern: Option<String>,
    /// A pattern over addresses alone.
    pub address: Option<String>,
    /// A pattern over types alone.
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    /// A pattern over real identifiers alone.
    pub real_id: Option<String>,
    /// A name or a commit address: whoever acted, wrote, signed, approved or was concerned.
    pub person: Option<String>,
    /// A day such as `2030-01-31`, in UTC, or an RFC 3339 time.
    pub since: Option<String>,
    /// The last day, or the first time that is left out.
    pub until: Option<String>,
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
#[serde(deny_unknown_fields)]
pub struct DestroyedQuery {
    /// A pattern over addresses, types and real identifiers, with `*` and `?`.
    pub pattern: String,
    pub workspace: Option<String>,
    /// A day such as `2030-01-31`, in UTC, or an RFC 3339 time.
    pub since: Option<String>,
    /// The last day, or the first time that is left out.
    pub until: Option<String>,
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
    /// Where `moved` blocks had brought it from, oldest first.
    #[serde(default)]
    pub former_addresses: Vec<String>,
    /// The key of the object, if it was a deposed one.
    pub deposed: Option<String>,
    /// The pattern by which it needed no signature.
    pub exempted_by: Option<String>,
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
    /// The pull requests that brought those commits, as far as the forge had named them by then.
    #[serde(default)]
    pub pull_requests: Vec<super::merges::MergedPullRequest>,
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
    /// Those before it, newest first, for exports from before a rotation.
    #[serde(default)]
    pub earlier: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct LifeQuery {
    /// It may have been deleted.
    pub workspace: String,
    /// Any address that the resource ever had. A block's stands for all of its instances.
    pub address: String,
}

/// What was really done to a resource and to its guards. Plans that were never applied are left out.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ResourceLife {
    pub workspace: String,
    pub address: String,
    /// Its other addresses, before and after moves.
    pub also_known_as: Vec<String>,
    pub events: Vec<AuditEvent>,
    /// There are more than these 1,000. A search finds the others.
    pub has_older: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct CheckpointQuery {
    /// Only checkpoints with a lower `seq`.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}
