//! From drift to edits, and to what a person must do instead.

use interlock_config::patch::{Difference, Patcher, Pointer, Step};
use interlock_config::{Configuration, Files, Location, address};
use interlock_protocol::api::drift::patches::{DriftPatch, Place, Remedy};
use interlock_review::{Drifted, DriftedKind, Masker, PathStep, SENSITIVE};

pub(super) struct Basis<'a> {
    pub files: &'a Files,
    pub config: &'a Configuration,
    pub masker: Masker,
    /// The addresses of the state.
    pub instances: &'a [&'a str],
}

impl Basis<'_> {
    pub fn fill(&self, patch: &mut DriftPatch, all: &[Drifted]) {
        let is_secret = |text: &str| text.contains(SENSITIVE) || self.masker.mask(text) != text;
        let mut patcher = Patcher::new(self.files, self.config, &is_secret);
        for drifted in all {
            let place = |at: Option<Location>, why| {
                let (file, line) = at.map(|at| (at.file, at.line)).unzip();
                Place { address: drifted.address.clone(), attribute: drifted.attribute.clone(), file, line, why }
            };
            let edited = match (obstacle(drifted, patch.remedy), patch.remedy) {
                (Some(why), _) => {
                    let location = drifted.file.clone().zip(drifted.line).map(|(file, line)| Location { file, line });
                    Err(Pointer { location, why: why.to_owned() })
                }
                (None, Remedy::Adopt) => patcher.adopt(&difference(drifted), self.instances),
                (None, Remedy::Ignore) => patcher.ignore(&difference(drifted)),
            };
            match edited {
                Ok(at) => patch.edits.push(place(Some(at), None)),
                Err(Pointer { location, why }) => patch.by_hand.push(place(location, Some(self.masker.mask(&why)))),
            }
        }
        patch.patch = patcher.patch();
        let shared = |place: &Place| patcher.sharing(&address::block_of(&place.address), self.instances).count() > 1;
        let (has_edits, is_ignore) = (!patch.patch.is_empty(), patch.remedy == Remedy::Ignore);
        let notes = [
            (
                !has_edits && !patch.edits.is_empty(),
                "The configuration says this already. Apply its run, and the record closes.",
            ),
            (
                has_edits && is_ignore,
                "Widening `ignore_changes` weakens a guard, so the run of this commit needs a signature.",
            ),
            (
                has_edits && is_ignore && patch.edits.iter().any(shared),
                "It holds for each object that the block makes.",
            ),
            (
                has_edits && patch.edits.iter().any(|place| place.address.starts_with("module.")),
                "It edits a module, and so reaches each workspace that calls that module.",
            ),
        ];
        patch.notes.extend(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
    }
}

fn obstacle(drifted: &Drifted, remedy: Remedy) -> Option<&'static str> {
    match (drifted.kind, remedy) {
        (DriftedKind::Abandoned, _) => Some("A merged change was never applied. Apply it, or revert its commit."),
        (DriftedKind::Deleted, _) => None,
        _ if drifted.path.is_empty() => Some("This concerns a whole object, not a value. Plan again to see why."),
        (_, Remedy::Adopt) if drifted.sensitive => {
            Some("The value is secret, and Interlock never writes a secret. Change it where it is kept.")
        }
        _ => None,
    }
}

fn difference(drifted: &Drifted) -> Difference {
    let step = |step: &PathStep| match step {
        PathStep::Key(key) => Step::Key(key.clone()),
        PathStep::Position(_) => Step::Only,
    };
    // Under `ignore_changes`, the plan keeps the live value.
    let wanted = if drifted.kind == DriftedKind::Ignored { &drifted.state } else { &drifted.planned };
    Difference {
        address: drifted.address.clone(),
        path: drifted.path.iter().map(step).collect(),
        wanted: wanted.clone(),
        live: drifted.live.clone(),
    }
}
