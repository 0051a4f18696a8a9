//! The audit log's hash chain, and the check of an export, which needs no server.
//!
//! An export is JSON Lines: every event in order, then one [`Checkpoint`] that signs the last hash.

use chrono::{DateTime, Utc};
use std::io::BufRead;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::AuditEvent;

pub const FORMAT_VERSION: u32 = 1;
/// The `prev` of an organization's first event.
pub const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const CHECKPOINT_KIND: &str = "checkpoint";

/// The server's word that event `seq`, with hash `head`, was the newest at this time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub format_version: u32,
    pub kind: String,
    pub org: String,
    pub seq: i64,
    pub head: String,
    pub at: DateTime<Utc>,
    pub signature: String,
}

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error("The key is not an audit key. Give the word that `interlock audit key` prints.")]
    BadKey,
    #[error("The export cannot be read: {0}.")]
    Unreadable(#[from] std::io::Error),
    #[error("Line {0} is not an audit event: it is damaged or cut off, or this is not an audit export.")]
    NotAnEvent(usize),
    #[error("Line {line} has format {format}, which needs a newer version of Interlock.")]
    Format { line: usize, format: u64 },
    #[error("Event {seq} (line {line}) was edited: its hash does not match its content.")]
    Edited { line: usize, seq: i64 },
    #[error(
        "Event {expected} should be on line {line}, but what is there does not follow: events were removed, added or reordered."
    )]
    Broken { line: usize, expected: i64 },
    #[error(
        "The checkpoint on line {0} was not signed by this key: the key is another's, or the export was rewritten."
    )]
    BadSignature(usize),
    #[error(
        "The export ends after {0} events without a signed checkpoint, so it is empty or cut off. Export it again."
    )]
    Unsealed(i64),
}

/// Fills in the event's own hash.
pub fn seal(mut event: AuditEvent) -> Result<AuditEvent, serde_json::Error> {
    event.hash = crate::digest(&canonical_without(serde_json::to_value(&event)?, "hash"));
    Ok(event)
}

pub fn checkpoint(
    key: &SigningKey,
    org: &str,
    seq: i64,
    head: &str,
    at: DateTime<Utc>,
) -> serde_json::Result<Checkpoint> {
    let mut checkpoint = Checkpoint {
        format_version: FORMAT_VERSION,
        kind: CHECKPOINT_KIND.to_owned(),
        org: org.to_owned(),
        seq,
        head: head.to_owned(),
        at,
        signature: String::new(),
    };
    let signed = canonical_without(serde_json::to_value(&checkpoint)?, "signature");
    checkpoint.signature = hex::encode(key.sign(&signed).to_bytes());
    Ok(checkpoint)
}

pub fn public_key(key: &SigningKey) -> String {
    hex::encode(key.verifying_key().as_bytes())
}

/// Checks a whole export, and returns the checkpoint that seals it.
pub fn verify(export: impl BufRead, key: &str) -> Result<Checkpoint, VerifyError> {
    let key = from_hex(key.trim()).and_then(|key| VerifyingKey::from_bytes(&key).ok()).ok_or(VerifyError::BadKey)?;
    let (mut seq, mut head, mut seal) = (0, GENESIS.to_owned(), None);
    for (text, line) in export.lines().zip(1..) {
        let text = text?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let record: Value = serde_json::from_str(text).map_err(|_| VerifyError::NotAnEvent(line))?;
        if let Some(format) = record["format_version"].as_u64().filter(|format| *format > FORMAT_VERSION.into()) {
            return Err(VerifyError::Format { line, format });
        }
        let broken = VerifyError::Broken { line, expected: seq + 1 };
        if record["kind"] == CHECKPOINT_KIND {
            let checkpoint = read_checkpoint(record, &key, line)?;
            if (checkpoint.seq, &checkpoint.head) != (seq, &head) {
                return Err(broken);
            }
            seal = Some(checkpoint);
        } else {
            let event = read_event(record, line)?;
            if (event.seq, &event.prev) != (seq + 1, &head) {
                return Err(broken);
            }
            (seq, head, seal) = (event.seq, event.hash, None);
        }
    }
    seal.ok_or(VerifyError::Unsealed(seq))
}

fn read_event(record: Value, line: usize) -> Result<AuditEvent, VerifyError> {
    let event = AuditEvent::deserialize(&record).map_err(|_| VerifyError::NotAnEvent(line))?;
    if crate::digest(&canonical_without(record, "hash")) != event.hash {
        return Err(VerifyError::Edited { line, seq: event.seq });
    }
    Ok(event)
}

fn read_checkpoint(record: Value, key: &VerifyingKey, line: usize) -> Result<Checkpoint, VerifyError> {
    let checkpoint = Checkpoint::deserialize(&record).map_err(|_| VerifyError::NotAnEvent(line))?;
    let signature = from_hex(&checkpoint.signature).ok_or(VerifyError::BadSignature(line))?;
    key.verify_strict(&canonical_without(record, "signature"), &Signature::from_bytes(&signature))
        .map_err(|_| VerifyError::BadSignature(line))?;
    Ok(checkpoint)
}

/// Compact JSON with sorted keys, so that a hash does not depend on how a line is laid out.
fn canonical_without(mut record: Value, field: &str) -> Vec<u8> {
    if let Some(fields) = record.as_object_mut() {
        fields.remove(field);
    }
    record.sort_all_objects();
    record.to_string().into_bytes()
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key() -> SigningKey {
        SigningKey::from_bytes(&[7; 32])
    }

    fn export(signer: &SigningKey, actors: &[&str]) -> Vec<String> {
        let (mut lines, mut head) = (Vec::new(), GENESIS.to_owned());
        for (actor, seq) in actors.iter().zip(1..) {
            let event = serde_json::json!({
                "format_version": 1, "org": "acme", "seq": seq, "at": "2030-01-01T00:00:00Z", "kind": "run.signed",
                "actor": actor, "details": {"reason": "größe \"x\""}, "prev": head, "hash": "",
            });
            let event = seal(serde_json::from_value(event).unwrap()).unwrap();
            lines.push(serde_json::to_string(&event).unwrap());
            head = event.hash;
        }
        let checkpoint = checkpoint(signer, "acme", lines.len() as i64, &head, DateTime::UNIX_EPOCH).unwrap();
        lines.push(serde_json::to_string(&checkpoint).unwrap());
        lines
    }

    fn check(change: impl FnOnce(&mut Vec<String>)) -> Result<i64, VerifyError> {
        let mut lines = export(&key(), &["ann", "bo", "cy"]);
        change(&mut lines);
        verify(lines.join("\n").as_bytes(), &public_key(&key())).map(|checkpoint| checkpoint.seq)
    }

    #[test]
    fn an_export_verifies_however_it_was_saved() {
        assert_eq!(check(|_| ()).unwrap(), 3);
        assert_eq!(check(|lines| lines.iter_mut().for_each(|line| line.push_str("\r\n\r"))).unwrap(), 3);
        assert_eq!(check(|lines| lines[0].insert(0, '\u{feff}')).unwrap(), 3);
    }

    #[test]
    fn p6_every_kind_of_tampering_is_named() {
        let edited = check(|lines| lines[1] = lines[1].replace("\"bo\"", "\"ann\""));
        assert!(matches!(edited, Err(VerifyError::Edited { seq: 2, .. })));
        assert!(matches!(check(|lines| drop(lines.remove(1))), Err(VerifyError::Broken { expected: 2, .. })));
        assert!(matches!(check(|lines| drop(lines.remove(2))), Err(VerifyError::Broken { expected: 3, .. })));
        assert!(matches!(check(|lines| lines.swap(0, 1)), Err(VerifyError::Broken { expected: 1, .. })));
        assert!(matches!(check(|lines| lines.truncate(2)), Err(VerifyError::Unsealed(2))));
        assert!(matches!(check(Vec::clear), Err(VerifyError::Unsealed(0))));
        let rewritten = check(|lines| *lines = export(&SigningKey::from_bytes(&[8; 32]), &["ann"]));
        assert!(matches!(rewritten, Err(VerifyError::BadSignature(2))));
    }
}
