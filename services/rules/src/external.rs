//! What it means when a backend holds another state than the one that Interlock knows.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::state::Position;

/// How a state was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LossKind {
    Empty,
    Older,
    /// The same serial, with other objects.
    Diverged,
    OtherLineage,
    /// A later serial with other objects, at a new location. One commit could otherwise swap the state.
    Relocated,
    /// The current version of managed state is missing from the server's storage, or damaged.
    Unreadable,
}

#[derive(Debug, Clone, Copy)]
pub struct Snapshot<'a> {
    pub position: Position<'a>,
    pub has_objects: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Comparison<'a> {
    /// None if the backend was never read, or has only ever been empty.
    pub known: Option<Snapshot<'a>>,
    pub found: Option<Snapshot<'a>>,
    /// Attribute for attribute.
    pub same_objects: bool,
    pub backend: &'a str,
    /// The configuration names another location than the known state came from.
    pub is_relocated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    Unchanged,
    /// There was nothing to compare with, or it is the known state under a new lineage.
    Fresh,
    /// The known history, continued by someone else.
    Advanced,
    Lost(LossKind),
}

impl Comparison<'_> {
    pub fn judge(self) -> Sighting {
        let (known, found) = match (self.known, self.found) {
            (None, None) => return Sighting::Unchanged,
            (None, Some(_)) => return Sighting::Fresh,
            (Some(known), found) if known.has_objects && found.is_none_or(|found| !found.has_objects) => {
                return Sighting::Lost(LossKind::Empty);
            }
            (Some(_), None) => return Sighting::Unchanged,
            (Some(known), Some(found)) => (known.position, found.position),
        };
        if known.lineage != found.lineage {
            // `state push` into an empty backend starts a new lineage, except in a local file.
            let was_put_back = self.same_objects && self.backend != "local";
            return if was_put_back { Sighting::Fresh } else { Sighting::Lost(LossKind::OtherLineage) };
        }
        match found.serial.cmp(&known.serial) {
            Ordering::Less => Sighting::Lost(LossKind::Older),
            Ordering::Equal if self.same_objects => Sighting::Unchanged,
            Ordering::Equal => Sighting::Lost(LossKind::Diverged),
            Ordering::Greater if self.is_relocated && !self.same_objects => Sighting::Lost(LossKind::Relocated),
            Ordering::Greater => Sighting::Advanced,
        }
    }
}

/// Backends that can run the engine on their own machines, where no saved plan can be sealed and signed.
pub fn runs_elsewhere(backend: &str) -> bool {
    ["cloud", "remote"].contains(&backend)
}

#[cfg(test)]
mod tests {
    use super::LossKind::*;
    use super::Sighting::*;
    use super::*;

    fn state(lineage: &str, serial: u64, has_objects: bool) -> Option<Snapshot<'_>> {
        Some(Snapshot { position: Position { lineage, serial }, has_objects })
    }

    #[test]
    fn p5_only_a_state_that_continues_the_known_one_counts_as_seen() {
        let (known, destroyed) = (state("one", 5, true), state("one", 5, false));
        for (known, found, same_objects, backend, expected) in [
            (None, None, true, "s3", Unchanged),
            (None, known, false, "s3", Fresh),
            (known, known, true, "s3", Unchanged),
            (known, state("one", 6, true), false, "s3", Advanced),
            (known, None, false, "s3", Lost(Empty)),
            (known, state("one", 6, false), false, "s3", Lost(Empty)),
            (known, state("one", 4, true), true, "s3", Lost(Older)),
            (known, known, false, "s3", Lost(Diverged)),
            (known, state("two", 9, true), false, "s3", Lost(OtherLineage)),
            (known, state("two", 1, true), true, "s3", Fresh),
            (known, state("two", 1, true), true, "local", Lost(OtherLineage)),
            (destroyed, None, true, "s3", Unchanged),
            (destroyed, state("one", 4, true), false, "s3", Lost(Older)),
            (destroyed, state("two", 9, true), false, "s3", Lost(OtherLineage)),
        ] {
            let comparison = Comparison { known, found, same_objects, backend, is_relocated: false };
            assert_eq!(comparison.judge(), expected, "{comparison:?}");
        }
    }
}
