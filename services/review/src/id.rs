//! Ids of lines, overrides and findings. An id depends only on what its item is about, and is safe in URLs and shells.

use sha2::{Digest, Sha256};

use crate::{Action, FindingKind, OverrideKind};

/// `address` is the real one, before any masking.
pub(crate) fn of_line(address: &str, deposed: Option<&str>, action: Action) -> String {
    id('l', &[address, deposed.unwrap_or_default(), &action.to_string()])
}

pub(crate) fn of_override(kind: OverrideKind, address: &str) -> String {
    id('o', &[&kind.to_string(), address])
}

pub(crate) fn of_finding(kind: FindingKind, subject: &str) -> String {
    id('f', &[&kind.to_string(), subject])
}

fn id(prefix: char, parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    format!("{prefix}-{}", hex::encode(&hasher.finalize()[..6]))
}

/// Numbers the ids that repeat, so that one signature never covers two items. Ids are short enough for a
/// collision to be arranged.
pub(crate) fn make_unique<'a>(ids: impl Iterator<Item = &'a mut String>) {
    let mut seen = std::collections::HashMap::new();
    for id in ids {
        let count = seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1_u32);
        if *count > 1 {
            *id = format!("{id}-{count}");
        }
    }
}
