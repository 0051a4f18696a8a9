//! The changes of policy that take two people.

use std::collections::BTreeSet;

use super::{Level, Levels, Policy};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Weakening {
    pub level: Level,
    /// The field of [`Policy`].
    pub setting: &'static str,
    /// For the second person.
    pub words: String,
}

/// Each level is judged by itself, whatever the others make up for today. They can be tightened by one person, and an
/// exemption must not outlast the agreement that it rested on.
pub fn weakenings(before: &Levels, after: &Levels) -> Vec<Weakening> {
    let at = |levels: &Levels, level: &Level| {
        levels.iter().find(|(other, _)| other == level).map(|(_, policy)| policy.clone()).unwrap_or_default()
    };
    let levels: BTreeSet<&Level> = before.iter().chain(after).map(|(level, _)| level).collect();
    levels.into_iter().flat_map(|level| at_level(level, &at(before, level), &at(after, level))).collect()
}

fn at_level(level: &Level, before: &Policy, after: &Policy) -> Vec<Weakening> {
    let mut found = Vec::new();
    let mut note = |setting, what: &str| {
        found.push(Weakening { level: level.clone(), setting, words: format!("The policy of {level} {what}.") });
    };
    for pattern in after.exemptions.iter().filter(|pattern| !before.exemptions.contains(pattern)) {
        note("exemptions", &format!("lets replacements that match `{pattern}` apply without a signature"));
    }
    for pattern in before.stateful.iter().filter(|pattern| !after.stateful.contains(pattern)) {
        note("stateful", &format!("no longer makes `{pattern}` stateful"));
    }
    if after.signatures < before.signatures {
        note("signatures", &format!("no longer asks for {} signatures on a stateful line", before.signatures));
    }
    if before.forbid_exemptions && !after.forbid_exemptions {
        note("forbid_exemptions", "no longer forbids exemptions");
    }
    if before.two_if_unattributed && !after.two_if_unattributed {
        note("two_if_unattributed", "no longer asks for two signers where a commit matches nobody");
    }
    found
}
