//! Escrow, drills and readiness.

use chrono::{DateTime, Utc};
use interlock_review::Summary;
pub use interlock_rules::escrow::{DrillStep, EscrowPlace, ReadinessGap, SharingKind, SharingWarning};
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::{IntoParams, ToSchema};

use super::Engine;
use super::external::Backend;

pub const DESCRIPTION_FORMAT_VERSION: u32 = 1;

/// It holds a secret, so it has no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewEscrow {
    /// `s3://BUCKET/PREFIX`, or the absolute path of a directory on the server.
    pub target: String,
    /// Public age keys. Each entry may be the text of a whole recipients file.
    pub recipients: Vec<String>,
    pub region: Option<String>,
    /// For a service other than Amazon S3.
    pub endpoint: Option<String>,
    /// The AWS account that owns the bucket. Without it, that of the access key.
    pub account: Option<String>,
    pub access_key_id: Option<String>,
    /// Never shown again.
    pub secret_access_key: Option<String>,
    pub reason: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Escrow {
    pub status: EscrowStatus,
    pub place: Option<EscrowPlace>,
    pub account: Option<String>,
    pub recipients: Vec<String>,
    /// How many states have a copy.
    pub copied: u64,
    /// How many have none yet.
    pub behind: u64,
    /// When the oldest of those was written.
    pub behind_since: Option<DateTime<Utc>>,
    /// The workspaces whose current state is among them.
    pub workspaces_behind: Vec<String>,
    pub last_copy_at: Option<DateTime<Utc>>,
    pub error: Option<String>,
    /// How many attempts in a row have failed.
    pub attempts: u32,
    pub next_attempt_at: Option<DateTime<Utc>>,
    /// When the current copies were last read back.
    pub checked_at: Option<DateTime<Utc>>,
    /// Why they could not be.
    pub check_error: Option<String>,
    pub warnings: Vec<SharingWarning>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EscrowStatus {
    #[default]
    Off,
    UpToDate,
    Copying,
    Failing,
}

/// What reading back the copy of each current state found.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct EscrowCheck {
    pub intact: u64,
    /// The workspaces whose copy is missing or altered. All their versions are copied again.
    pub lost: Vec<String>,
}

/// What lies beside each state in escrow: enough to recreate its workspace.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description {
    pub format_version: u32,
    pub org: String,
    pub workspace: String,
    /// Null if it was removed after the workspace was deleted.
    pub repository: Option<DescribedRepository>,
    pub branch: String,
    pub directory: String,
    pub engine: Engine,
    /// Where the state itself is, if Interlock keeps only copies of it.
    pub external_backend: Option<Backend>,
    /// The commit whose apply wrote the state, or else the last one accepted, or else the branch's.
    pub commit: Option<String>,
    pub labels: Vec<String>,
    pub variables: Vec<DescribedVariable>,
    /// From the directory. Later ones win.
    #[serde(default)]
    pub var_files: Vec<String>,
    pub state: DescribedState,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribedRepository {
    pub name: String,
    pub url: String,
}

/// Never its value.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribedVariable {
    pub key: String,
    pub env: bool,
    pub secret: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribedState {
    pub version: String,
    pub serial: u64,
    pub lineage: String,
    pub objects: u64,
    /// Of the decrypted file.
    pub sha256: String,
    pub written_at: DateTime<Utc>,
}

/// The server's record of the copy of a workspace's current state.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EscrowCopy {
    pub version: String,
    pub serial: u64,
    pub lineage: String,
    pub objects: u64,
    /// The commit that the state should match: the last one accepted, or else the branch's.
    pub commit: Option<String>,
    pub state: EscrowFile,
    pub description: EscrowFile,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EscrowFile {
    pub address: String,
    /// Of what it decrypts to.
    pub sha256: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct EscrowFileQuery {
    pub version: String,
    /// The workspace's description, instead of the state.
    #[serde(default)]
    pub description: bool,
}

/// It has no room for text, since what an engine prints can hold secrets.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DrillReport {
    pub version: String,
    /// The SHA-256 of what the copy decrypted to.
    pub sha256: Option<String>,
    pub stopped_step: Option<DrillStep>,
    pub plan: Option<Summary>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Drill {
    pub workspace: String,
    pub version: String,
    pub passed: bool,
    pub failed_step: Option<DrillStep>,
    pub plan: Option<Summary>,
    pub by: String,
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Readiness {
    pub workspace: String,
    /// It has no gaps.
    pub ready: bool,
    pub gaps: Vec<ReadinessGap>,
    pub versioned: bool,
    /// Its state is in the repository's own backend, so Interlock has only the versions that runs saw.
    pub external: bool,
    /// Not counting the empty state that it began with.
    pub versions: u64,
    /// Its current state has a copy.
    pub escrowed: bool,
    pub escrowed_at: Option<DateTime<Utc>>,
    /// How many of its states wait for a copy.
    pub behind: u64,
    /// When a drill last passed.
    pub rehearsed_at: Option<DateTime<Utc>>,
    pub last_drill: Option<Drill>,
}
