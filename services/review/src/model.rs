//! The review as it is stored and served. Every value in it is already masked.

mod finding;
mod guard;
mod line;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::finding::*;
pub use self::guard::*;
pub use self::line::*;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub format_version: u32,
    pub verdict: Verdict,
    pub summary: Summary,
    pub lines: Vec<Line>,
    pub drift: Vec<Drift>,
    pub overrides: Vec<Override>,
    pub findings: Vec<Finding>,
    /// Root outputs that change.
    pub outputs: Vec<OutputChange>,
    /// Providers and modules whose version differs from the base's.
    #[serde(default)]
    pub versions: Vec<VersionChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    NoChanges,
    Safe,
    NeedsSignOff,
    Blocked,
}

/// The numbers of the engine's own `Plan:` line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub add: u32,
    pub change: u32,
    pub destroy: u32,
}

/// The commit that made an edit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Authorship {
    pub id: String,
    /// The author's email address.
    pub author: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct VersionChange {
    /// Such as `provider hashicorp/aws` or `module.db`.
    pub of: String,
    pub from: String,
    pub to: String,
}

/// An object that changed or vanished outside.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Drift {
    pub address: String,
    pub kind: DriftKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DriftKind {
    Changed,
    Deleted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OutputChange {
    pub name: String,
    pub action: Action,
}

/// Something that needs a person's signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub id: String,
    /// The line's action, or the kind of the override or finding.
    pub kind: String,
    /// Null for a finding.
    pub address: Option<String>,
    /// Data is at stake: the signer types the address and gives a reason.
    pub stateful: bool,
}

impl Review {
    /// Says that planning failed, if it did.
    pub fn failure(&self) -> Option<&Finding> {
        let kinds = [FindingKind::PlanErrored, FindingKind::PreventDestroyBlocked];
        self.findings.iter().find(|finding| kinds.contains(&finding.kind))
    }

    /// A failed plan has none: its summary counts only what the engine had reached.
    pub fn totals(&self) -> Option<Summary> {
        self.failure().is_none().then_some(self.summary)
    }

    /// Everything that needs a signature: lines, then overrides, then findings.
    pub fn items(&self) -> Vec<Item> {
        let lines = self.lines.iter().filter(|line| line.needs_sign_off).map(|line| Item {
            id: line.id.clone(),
            kind: line.action.to_string(),
            address: Some(line.address.clone()),
            stateful: line.puts_data_at_stake(),
        });
        let overrides = self.overrides.iter().filter(|change| change.needs_sign_off).map(|change| Item {
            id: change.id.clone(),
            kind: change.kind.to_string(),
            address: Some(change.address.clone()),
            stateful: false,
        });
        let findings = self.findings.iter().filter(|finding| finding.needs_sign_off).map(|finding| Item {
            id: finding.id.clone(),
            kind: finding.kind.to_string(),
            address: None,
            stateful: false,
        });
        lines.chain(overrides).chain(findings).collect()
    }
}
