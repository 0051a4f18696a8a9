//! How one audit key hands over to the next.
//!
//! The handover is an event that both keys sign, for its place in the chain. So whoever trusts either key can trust the
//! other, and nobody can add a handover to or from a key that they lack.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{VerifyError, canonical_without, public_key};
use crate::api::AuditEvent;

pub const KEY_ROTATED: &str = "audit.key_rotated";

/// The details of a [`KEY_ROTATED`] event.
#[derive(Serialize, Deserialize)]
pub struct Succession {
    old_key: String,
    new_key: String,
    old_signature: String,
    new_signature: String,
}

/// A checkpoint's signature, with what it covers.
pub(super) struct Signed {
    message: String,
    signature: Signature,
    line: usize,
}

/// Follows an export's keys. The one that the auditor gave may be any of them.
pub(super) struct Lineage {
    trusted: VerifyingKey,
    /// Oldest first, and empty until the first handover.
    keys: Vec<VerifyingKey>,
    /// Before the first handover: whether the trusted key signed a checkpoint, and those that it did not sign.
    began_trusted: bool,
    unexplained: Vec<Signed>,
}

impl Succession {
    /// For the event that will have the number `seq` and follow the hash `prev`.
    pub fn new(org: &str, seq: i64, prev: &str, [old, new]: &[SigningKey; 2]) -> Succession {
        let (old_key, new_key) = (public_key(old), public_key(new));
        let statement = statement(org, seq, prev, &old_key, &new_key);
        let sign = |key: &SigningKey| hex::encode(key.sign(statement.as_bytes()).to_bytes());
        Succession { old_signature: sign(old), new_signature: sign(new), old_key, new_key }
    }

    /// The old key and the new one, if both signed.
    fn read(event: &AuditEvent) -> Option<[VerifyingKey; 2]> {
        let told = Succession::deserialize(Value::Object(event.details.clone())).ok()?;
        let statement = statement(&event.org, event.seq, &event.prev, &told.old_key, &told.new_key);
        let signer = |key: &str, signature: &str| {
            let key = read_key(key)?;
            key.verify_strict(statement.as_bytes(), &Signature::from_bytes(&from_hex(signature)?)).ok().map(|()| key)
        };
        Some([signer(&told.old_key, &told.old_signature)?, signer(&told.new_key, &told.new_signature)?])
    }
}

impl Signed {
    pub fn of(record: Value, line: usize) -> Result<Signed, VerifyError> {
        let signature = record["signature"].as_str().and_then(from_hex).ok_or(VerifyError::BadSignature(line))?;
        Ok(Signed {
            signature: Signature::from_bytes(&signature),
            message: canonical_without(record, "signature"),
            line,
        })
    }

    fn check(&self, key: &VerifyingKey) -> Result<(), VerifyError> {
        key.verify_strict(self.message.as_bytes(), &self.signature).map_err(|_| VerifyError::BadSignature(self.line))
    }
}

impl Lineage {
    pub fn new(key: &str) -> Result<Lineage, VerifyError> {
        let trusted = read_key(key.trim_start_matches('\u{feff}').trim()).ok_or(VerifyError::BadKey)?;
        Ok(Lineage { trusted, keys: Vec::new(), began_trusted: false, unexplained: Vec::new() })
    }

    pub fn pass_checkpoint(&mut self, signed: Signed) -> Result<(), VerifyError> {
        match self.keys.last() {
            Some(in_force) => signed.check(in_force)?,
            None if signed.check(&self.trusted).is_ok() => self.began_trusted = true,
            None => self.unexplained.push(signed),
        }
        Ok(())
    }

    pub fn pass_handover(&mut self, event: &AuditEvent, line: usize) -> Result<(), VerifyError> {
        let forged = || VerifyError::ForgedRotation { line, seq: event.seq };
        let [old, new] = Succession::read(event).ok_or_else(forged)?;
        let in_force = self.keys.last().or(self.began_trusted.then_some(&self.trusted));
        if in_force.is_some_and(|key| *key != old) {
            return Err(forged());
        }
        if self.keys.is_empty() {
            std::mem::take(&mut self.unexplained).iter().try_for_each(|signed| signed.check(&old))?;
            self.keys.push(old);
        }
        self.keys.push(new);
        Ok(())
    }

    /// Nothing that was passed counts before this has succeeded.
    pub fn finish(&self) -> Result<(), VerifyError> {
        match self.unexplained.first() {
            Some(signed) => Err(VerifyError::BadSignature(signed.line)),
            None if self.keys.is_empty() || self.keys.contains(&self.trusted) => Ok(()),
            None => Err(VerifyError::ForeignKeys),
        }
    }

    pub fn has_signed(&self, signed: &Signed) -> bool {
        std::iter::once(&self.trusted).chain(&self.keys).any(|key| signed.check(key).is_ok())
    }
}

fn statement(org: &str, seq: i64, prev: &str, old_key: &str, new_key: &str) -> String {
    format!("interlock audit key rotation 1\n{org}\n{seq}\n{prev}\n{old_key}\n{new_key}\n")
}

fn read_key(text: &str) -> Option<VerifyingKey> {
    VerifyingKey::from_bytes(&from_hex(text)?).ok()
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text).ok()?.try_into().ok()
}
