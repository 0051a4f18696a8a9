//! SSH host keys: the pins that people paste, and the key that a host offers.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use sha2::{Digest, Sha256};

use super::GitError;
use super::credentials::trim_pasted;

type Fingerprint = [u8; 32];

/// The keys that a host may offer. Host names in the pasted text are ignored, as a pin belongs to one repository.
pub(super) struct Pins(Vec<Fingerprint>);

/// A public key, shown as its type and fingerprint.
pub(super) struct HostKey {
    kind: String,
    fingerprint: Fingerprint,
}

impl Pins {
    /// Reads public keys, `known_hosts` lines and `SHA256:` fingerprints, between comments and blank lines.
    pub(super) fn parse(text: &str) -> Result<Pins, GitError> {
        let mut pins = Vec::new();
        for (index, line) in text.lines().map(trim_pasted).enumerate() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            // The line is not repeated, in case it is from a private key.
            let invalid = |problem| GitError::InvalidHostKey(format!("line {} {problem}", index + 1));
            if line.starts_with('@') {
                return Err(invalid("names a revoked key or a certificate authority"));
            }
            // A shell's unquoted `$(…)` or a form's field may have joined several lines into one.
            let found: Vec<Fingerprint> = line.split_whitespace().filter_map(fingerprint_of_word).collect();
            if found.is_empty() {
                return Err(invalid("holds no whole public key or SHA256 fingerprint"));
            }
            pins.extend(found);
        }
        Ok(Pins(pins))
    }

    pub(super) fn check(&self, host: &str, key: &HostKey) -> Result<(), GitError> {
        let (host, offered) = (host.to_owned(), key.to_string());
        match self.0.as_slice() {
            [] => Err(GitError::HostKeyMissing { host, offered }),
            pins if pins.contains(&key.fingerprint) => Ok(()),
            _ => Err(GitError::HostKeyMismatch { host, offered }),
        }
    }
}

impl HostKey {
    /// Reads a key in SSH's wire format. A host certificate, which libssh2 prefers, counts as the key inside it: that
    /// is what the host signs with, what `ssh-keyscan` prints, and what outlasts a renewal.
    pub(super) fn from_wire(mut wire: &[u8]) -> Option<HostKey> {
        let name = str::from_utf8(take_field(&mut wire)?).ok()?;
        let kind = name.strip_suffix("-cert-v01@openssh.com").unwrap_or(name);
        if kind != name {
            let _nonce = take_field(&mut wire)?;
        }
        let field_count = match kind {
            "ssh-ed25519" => 1,
            "ssh-rsa" | "ecdsa-sha2-nistp256" | "ecdsa-sha2-nistp384" | "ecdsa-sha2-nistp521" => 2,
            "ssh-dss" => 4,
            _ => return None,
        };
        let mut hash = Sha256::new();
        hash_field(&mut hash, kind.as_bytes());
        for _ in 0..field_count {
            hash_field(&mut hash, take_field(&mut wire)?);
        }
        Some(HostKey { kind: kind.to_owned(), fingerprint: hash.finalize().into() })
    }
}

impl fmt::Display for HostKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} SHA256:{}", self.kind, STANDARD_NO_PAD.encode(self.fingerprint))
    }
}

/// The whole public keys in pasted text, each as `TYPE BASE64`, which is how `ssh` itself must be told of them.
pub fn public_keys(text: &str) -> Result<Vec<String>, GitError> {
    Pins::parse(text)?;
    let words = text.lines().map(trim_pasted).filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let key = |word: &str| {
        let key = HostKey::from_wire(&STANDARD_NO_PAD.decode(word.trim_end_matches('=')).ok()?)?;
        Some(format!("{} {word}", key.kind))
    };
    Ok(words.filter_map(key).collect())
}

fn fingerprint_of_word(word: &str) -> Option<Fingerprint> {
    let decode = |text: &str| STANDARD_NO_PAD.decode(text.trim_end_matches(['=', '.', ','])).ok();
    match word.strip_prefix("SHA256:") {
        Some(digest) => decode(digest)?.try_into().ok(),
        None => Some(HostKey::from_wire(&decode(word)?)?.fingerprint),
    }
}

fn take_field<'a>(wire: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = wire.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *wire = rest;
    Some(field)
}

fn hash_field(hash: &mut Sha256, field: &[u8]) {
    hash.update((field.len() as u32).to_be_bytes());
    hash.update(field);
}
