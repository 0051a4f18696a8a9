//! What `backup`, `restore` and `verify` report. They work on the data directory, so no route carries these.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// Every stored blob, checked against its digest and against the records that name one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobCheck {
    pub blobs: u64,
    pub faults: Vec<BlobFault>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobFault {
    /// Below the data directory.
    pub file: String,
    pub problem: String,
    /// The records that name it, such as `current state sv-1 of default/prod`.
    pub needed_by: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Backup {
    pub id: String,
    /// It holds everything that was committed by then.
    pub taken_at: DateTime<Utc>,
    pub bytes: u64,
    #[serde(flatten)]
    pub check: BlobCheck,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Restoration {
    pub backup: String,
    pub taken_at: DateTime<Utc>,
    pub workspaces: Vec<RestoredWorkspace>,
    #[serde(flatten)]
    pub check: BlobCheck,
}

/// A workspace that is held until its state is confirmed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RestoredWorkspace {
    pub org: String,
    pub name: String,
    pub serial: u64,
    /// The run whose plan can no longer be applied.
    pub stale_run: Option<String>,
    /// The run that holds the lease, and whose outcome is unknown.
    pub interrupted_run: Option<String>,
}
