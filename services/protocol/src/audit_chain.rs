//! The audit log's hash chain, and the check of an export, which needs no server.
//!
//! An export is JSON Lines: every event in order, the interim [`Checkpoint`]s that were signed between them, and last
//! the one that seals the export. `docs/audit-format.md` is the format's reference.

mod records;
mod succession;
#[cfg(test)]
mod tests;
mod verify;

use chrono::{DateTime, Utc};
use ed25519_dalek::{Signer, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use succession::{KEY_ROTATED, Succession};
use utoipa::ToSchema;
pub use verify::{Verifier, VerifyError};

use crate::api::AuditEvent;

pub const FORMAT_VERSION: u32 = 1;
/// The `prev` of an organization's first event.
pub const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const CHECKPOINT_KIND: &str = "checkpoint";

/// The server's word that event `seq` had the hash `head` at this time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    pub format_version: u32,
    pub kind: String,
    pub org: String,
    pub seq: i64,
    pub head: String,
    pub at: DateTime<Utc>,
    /// It seals no export, so one that is cut off just behind it does not pass for whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interim: bool,
    /// In a seal: how many interim checkpoints the export holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoints: Option<u64>,
    pub signature: String,
}

impl Checkpoint {
    /// Still to be signed.
    pub fn interim(org: &str, seq: i64, head: &str, at: DateTime<Utc>) -> Checkpoint {
        Checkpoint {
            format_version: FORMAT_VERSION,
            kind: CHECKPOINT_KIND.to_owned(),
            org: org.to_owned(),
            seq,
            head: head.to_owned(),
            at,
            interim: true,
            checkpoints: None,
            signature: String::new(),
        }
    }

    /// Makes it the seal of an export that holds this many interim checkpoints.
    pub fn sealing(self, checkpoints: u64) -> Checkpoint {
        Checkpoint { interim: false, checkpoints: Some(checkpoints), ..self }
    }

    pub fn signed(self, key: &SigningKey) -> serde_json::Result<Checkpoint> {
        let message = canonical_without(serde_json::to_value(&self)?, "signature");
        Ok(Checkpoint { signature: hex::encode(key.sign(message.as_bytes()).to_bytes()), ..self })
    }
}

/// Fills in the event's own hash.
pub fn seal(mut event: AuditEvent) -> serde_json::Result<AuditEvent> {
    event.hash = crate::digest(canonical_without(serde_json::to_value(&event)?, "hash").as_bytes());
    Ok(event)
}

pub fn public_key(key: &SigningKey) -> String {
    hex::encode(key.verifying_key().as_bytes())
}

/// Compact JSON with sorted keys, so that a hash does not depend on how a line is laid out.
fn canonical_without(mut record: Value, field: &str) -> String {
    if let Some(fields) = record.as_object_mut() {
        fields.remove(field);
    }
    record.sort_all_objects();
    serde_json::to_string(&record).expect("a JSON value has only text as keys")
}
