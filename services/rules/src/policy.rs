//! Policy: what counts as stateful, which replacements are routine, and how many people sign.
//!
//! It is set on the organization, on labels and on workspaces. Patterns add up, the highest count wins, and any level
//! can forbid exemptions.

mod weakening;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use weakening::{Weakening, weakenings};

const MAX_PATTERNS: usize = 200;
const MAX_PATTERN_BYTES: usize = 500;
const MAX_SIGNATURES: u32 = 10;

/// Where a policy is set.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Level {
    Organization,
    Label(String),
    Workspace(String),
}

/// What one level sets. The default changes nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Policy {
    /// Patterns of addresses and types that hold data.
    pub stateful: Vec<String>,
    /// Patterns of routine replacements, which need no signature.
    pub exemptions: Vec<String>,
    /// How many people sign a stateful line.
    pub signatures: u32,
    /// No level's exemptions apply.
    pub forbid_exemptions: bool,
    /// Two people sign every item where a commit's author and pusher both match nobody.
    pub two_if_unattributed: bool,
}

/// What is left out stays as it is. A list replaces the level's list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyChange {
    pub stateful: Option<Vec<String>>,
    pub exemptions: Option<Vec<String>>,
    pub signatures: Option<u32>,
    pub forbid_exemptions: Option<bool>,
    pub two_if_unattributed: Option<bool>,
}

/// The levels that reach one workspace, widest first.
pub type Levels = Vec<(Level, Policy)>;

/// What holds in one workspace, and where each part comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EffectivePolicy {
    pub stateful: Vec<Pattern>,
    /// Those in force.
    pub exemptions: Vec<Pattern>,
    /// Those that are set, but forbidden.
    pub forbidden_exemptions: Vec<Pattern>,
    pub exemptions_forbidden_by: Vec<Level>,
    pub signatures: u32,
    /// Null while one signature is enough.
    pub signatures_from: Option<Level>,
    /// Empty while no level asks for it.
    pub two_if_unattributed_from: Vec<Level>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Pattern {
    pub pattern: String,
    pub from: Level,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PolicyError {
    #[error(
        "Give up to {MAX_PATTERNS} patterns of a kind, each one line of 1 to {MAX_PATTERN_BYTES} bytes, such as 'module.db.*'."
    )]
    Patterns,
    #[error("A stateful line takes from 1 to {MAX_SIGNATURES} signatures, not {0}.")]
    Signatures(u32),
}

impl Default for Policy {
    fn default() -> Policy {
        Policy {
            stateful: Vec::new(),
            exemptions: Vec::new(),
            signatures: 1,
            forbid_exemptions: false,
            two_if_unattributed: false,
        }
    }
}

impl Policy {
    pub fn changed(&self, change: &PolicyChange) -> Result<Policy, PolicyError> {
        let signatures = change.signatures.unwrap_or(self.signatures);
        if !(1..=MAX_SIGNATURES).contains(&signatures) {
            return Err(PolicyError::Signatures(signatures));
        }
        Ok(Policy {
            stateful: change.stateful.as_deref().map_or_else(|| Ok(self.stateful.clone()), patterns)?,
            exemptions: change.exemptions.as_deref().map_or_else(|| Ok(self.exemptions.clone()), patterns)?,
            signatures,
            forbid_exemptions: change.forbid_exemptions.unwrap_or(self.forbid_exemptions),
            two_if_unattributed: change.two_if_unattributed.unwrap_or(self.two_if_unattributed),
        })
    }
}

impl EffectivePolicy {
    pub fn of(levels: &Levels) -> EffectivePolicy {
        let gather = |list: fn(&Policy) -> &Vec<String>| -> Vec<Pattern> {
            let of_level = |(level, policy): &(Level, Policy)| -> Vec<Pattern> {
                list(policy).iter().map(|pattern| Pattern { pattern: pattern.clone(), from: level.clone() }).collect()
            };
            levels.iter().flat_map(of_level).collect()
        };
        let setting = |is_set: &dyn Fn(&Policy) -> bool| -> Vec<Level> {
            levels.iter().filter(|(_, policy)| is_set(policy)).map(|(level, _)| level.clone()).collect()
        };
        let exemptions_forbidden_by = setting(&|policy| policy.forbid_exemptions);
        let (exemptions, forbidden_exemptions) =
            gather(|policy| &policy.exemptions).into_iter().partition(|_| exemptions_forbidden_by.is_empty());
        let signatures = levels.iter().map(|(_, policy)| policy.signatures).fold(1, u32::max);
        EffectivePolicy {
            stateful: gather(|policy| &policy.stateful),
            exemptions,
            forbidden_exemptions,
            exemptions_forbidden_by,
            signatures,
            signatures_from: setting(&|policy| signatures > 1 && policy.signatures == signatures).into_iter().next(),
            two_if_unattributed_from: setting(&|policy| policy.two_if_unattributed),
        }
    }

    /// Whether both make the same reviews and ask for the same signatures, wherever their parts come from.
    pub fn acts_like(&self, other: &EffectivePolicy) -> bool {
        let effect = |policy: &EffectivePolicy| {
            let asks_for_two = !policy.two_if_unattributed_from.is_empty();
            (texts(&policy.stateful), texts(&policy.exemptions), policy.signatures, asks_for_two)
        };
        effect(self) == effect(other)
    }

    /// How many signatures an item takes, and the level that asks for more than one.
    pub fn signatures_for(&self, is_stateful: bool, is_unattributed: bool) -> (u32, Option<&Level>) {
        match self.two_if_unattributed_from.first() {
            _ if is_stateful && self.signatures > 1 => (self.signatures, self.signatures_from.as_ref()),
            Some(level) if is_unattributed => (2, Some(level)),
            _ => (1, None),
        }
    }
}

/// The patterns alone: sorted, and each once.
pub fn texts(patterns: &[Pattern]) -> Vec<String> {
    let distinct: BTreeSet<&String> = patterns.iter().map(|pattern| &pattern.pattern).collect();
    distinct.into_iter().cloned().collect()
}

fn patterns(given: &[String]) -> Result<Vec<String>, PolicyError> {
    let mut patterns: Vec<String> = Vec::new();
    for pattern in given.iter().map(|pattern| pattern.trim().to_owned()) {
        let is_well_formed = (1..=MAX_PATTERN_BYTES).contains(&pattern.len()) && !pattern.contains(char::is_control);
        if !is_well_formed || given.len() > MAX_PATTERNS {
            return Err(PolicyError::Patterns);
        }
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    Ok(patterns)
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Level::Organization => write!(f, "the organization"),
            Level::Label(name) => write!(f, "label {name}"),
            Level::Workspace(name) => write!(f, "workspace {name}"),
        }
    }
}

#[cfg(test)]
mod tests;
