//! Abandoned intent: what a merged change asked for, and did not get.

use std::collections::BTreeSet;

use super::{Drifted, DriftedKind};
use crate::{Action, Cause, Line, Review};

/// `review` is that of the run which was not accepted, and `done` has the ids of the lines that were applied all the
/// same. `because` says what became of the run.
pub fn abandoned(review: Option<&Review>, done: &BTreeSet<String>, because: &str) -> Vec<Drifted> {
    const KIND: DriftedKind = DriftedKind::Abandoned;
    let lines = review.map_or(&[][..], |review| &review.lines);
    let mut found = Vec::from_iter(lines.is_empty().then(|| Drifted::new(KIND, "", "", String::new())));
    // What merely follows from another line is left to that line, until it is done.
    let is_asked = |line: &Line| {
        line.causes.contains(&Cause::Config) || line.origins.iter().any(|origin| done.contains(&origin.id))
    };
    let mut open: Vec<_> = lines.iter().filter(|line| is_asked(line) && !done.contains(&line.id)).collect();
    // Beside an edit, an update without one is more likely a data source's or a variable's doing than the commit's.
    if open.iter().any(|line| line.edit.is_some()) {
        open.retain(|line| line.edit.is_some() || line.action != Action::Update);
    }
    for line in open {
        let asked = line.attributes.iter().filter(|attribute| matches!(attribute.cause, Cause::Config | Cause::Both));
        let asked: Vec<_> = asked.filter(|_| matches!(line.action, Action::Update | Action::Replace)).collect();
        found.extend(asked.is_empty().then(|| Drifted::of_object(KIND, line)));
        found.extend(asked.into_iter().map(|attribute| Drifted::of_attribute(KIND, line, attribute)));
    }
    let mut keys = BTreeSet::new();
    found.retain(|drifted| keys.insert(drifted.key.clone()));
    found.iter_mut().for_each(|drifted| because.clone_into(&mut drifted.because));
    found
}
