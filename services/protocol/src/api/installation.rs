//! What the installation's administrators manage, and the deletion of an organization.

use std::io::Read;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::identity::IdentityKey;

/// An organization as it looks from outside.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Tenant {
    pub name: String,
    /// Those who have joined.
    pub people: u64,
    pub workspaces: u64,
    pub stored_bytes: u64,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NewTenant {
    pub name: String,
    /// Who is invited as its first admin.
    pub admin: String,
    pub email: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FoundedTenant {
    pub name: String,
    pub admin: String,
    pub invite: String,
    pub url: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OrgDeletion {
    /// The organization's name, typed again.
    pub confirm: String,
    /// Public age keys, each of which opens the export.
    pub recipients: Vec<String>,
    pub reason: String,
}

/// What is left of a deleted organization.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Tombstone {
    pub name: String,
    pub status: DeletionStatus,
    pub requested_by: String,
    /// Null if nobody else was able to approve.
    pub confirmed_by: Option<String>,
    pub deleted_at: DateTime<Utc>,
    /// Why it is not finished yet. The server keeps trying.
    pub problem: Option<String>,
    /// The last audit key, and the end of the log that the export holds.
    pub audit_key: Option<String>,
    pub last_event: Option<i64>,
    pub last_hash: Option<String>,
    /// Null before it is written, and after it is discarded.
    pub export: Option<OrgExport>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeletionStatus {
    Deleting,
    Deleted,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OrgExport {
    pub sha256: String,
    pub bytes: u64,
    pub recipients: Vec<String>,
}

impl OrgExport {
    /// The file may be too large for memory.
    pub fn digest_of(file: &Path) -> std::io::Result<String> {
        let (mut file, mut hash, mut buffer) = (std::fs::File::open(file)?, Sha256::new(), vec![0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(hex::encode(hash.finalize())),
                length => hash.update(&buffer[..length]),
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Administrator {
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AllowedAddress {
    pub address: String,
    pub reason: Option<String>,
    pub added_by: String,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddressChange {
    /// A host name, `*.` and a domain, an IP address, or a range such as `10.1.0.0/16`.
    pub address: String,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Keys {
    pub master: MasterKey,
    pub tokens: KeyInUse,
    /// Empty until a job or a cloud needs one.
    pub issuer: Vec<IdentityKey>,
    /// The installation's own first.
    pub owners: Vec<OwnedKeys>,
}

/// Master keys are named by their fingerprints.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MasterKey {
    pub fingerprint: String,
    pub since: DateTime<Utc>,
    pub file: String,
    /// Interlock made the file, and writes to it.
    pub file_is_own: bool,
    /// Newest first. A backup needs the key that was in use when it was taken.
    pub earlier: Vec<EarlierMasterKey>,
    /// What the operator should do about the file.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EarlierMasterKey {
    pub fingerprint: String,
    pub since: DateTime<Utc>,
    pub until: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OwnedKeys {
    pub org: String,
    pub data: KeyInUse,
    pub audit: KeyInUse,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct KeyInUse {
    pub number: u32,
    pub since: DateTime<Utc>,
    /// How many earlier keys are kept, for what they sealed or signed.
    pub earlier: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum KeyKind {
    Master,
    Data,
    Audit,
    Tokens,
    /// Signs the tokens that jobs show to clouds.
    Issuer,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    pub kind: KeyKind,
    /// For `data` and `audit`: only this organization's. Otherwise everyone's, and the installation's own.
    pub org: Option<String>,
    /// For `tokens` and `issuer`: what the old keys signed stops working at once.
    #[serde(default)]
    pub leaked: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Rotated {
    pub kind: KeyKind,
    /// What changed, and what is left to do.
    pub message: String,
    /// In place of the caller's, if that has just ended.
    pub token: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ExportReceipt {
    /// Of the copy that the caller holds.
    pub sha256: String,
}
