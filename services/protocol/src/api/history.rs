//! A state's history, rebuilding it, and the inventory of objects.

use chrono::{DateTime, Utc};
use interlock_review::inventory::{Comparison, Rebuild, RebuildCheck, Unguarded};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::StateSource;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StateVersion {
    pub id: String,
    /// Its place among the states of its workspace, which `before` takes.
    pub number: i64,
    pub serial: u64,
    pub lineage: String,
    /// How many objects it manages.
    pub resources: u64,
    pub current: bool,
    pub source: StateSource,
    pub run: Option<String>,
    /// The run's commit. It is null, like the next three, for a version that no apply wrote.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// The email address of the commit's author.
    pub author: Option<String>,
    pub approved_by: Option<String>,
    /// Who asked for it, where it came by a request.
    pub created_by: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct DiffQuery {
    /// A version's or a candidate's id. Without it, the version before `to`.
    pub from: Option<String>,
    /// Likewise. Without it, the current state.
    pub to: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StateDiff {
    pub from: StateVersion,
    pub to: StateVersion,
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RebuildQuery {
    /// A version's or a candidate's id. Without it, the last version that is known to have had objects.
    pub version: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StateRebuild {
    pub version: StateVersion,
    #[serde(flatten)]
    pub rebuild: Rebuild,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct CheckQuery {
    /// As for the import blocks.
    pub version: Option<String>,
    /// Without it, the workspace's newest run.
    pub run: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckedRebuild {
    pub version: StateVersion,
    pub run: String,
    /// The findings that keep the plan from being applied, whatever the check says.
    pub blocked_by: Vec<String>,
    #[serde(flatten)]
    pub check: RebuildCheck,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct FindQuery {
    /// Matches all of an address, a type or a real identifier. `*` stands for any text.
    pub pattern: String,
}

/// What was found in the workspaces that the caller sees, in the order of their names.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Searched<T> {
    pub found: Vec<T>,
    /// The workspaces that were left out, since their state or variables are damaged.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ManagedObject {
    pub workspace: String,
    pub address: String,
    pub deposed: Option<String>,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    pub arn: Option<String>,
    /// What its provider imports it by, which is often the name that people know.
    pub import_id: Option<String>,
}

/// One real object in the states of several workspaces.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Duplicate {
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    pub objects: Vec<ManagedObject>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UnguardedBlock {
    pub workspace: String,
    #[serde(flatten)]
    pub block: Unguarded,
}

impl StateDiff {
    /// What a reader must know before the list of objects.
    pub fn remarks(&self) -> Vec<&'static str> {
        let lineage = "The two have different lineages, so one did not grow out of the other.";
        let hidden = "A value is hidden if it is secret, or if no plan at hand shows that it is not.";
        let remarks = [(self.from.lineage != self.to.lineage, lineage), (self.comparison.hides_values(), hidden)];
        remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect()
    }
}

impl CheckedRebuild {
    pub fn verdict(&self) -> &'static str {
        if self.check.passed {
            "The plan has every object of that version, and creates and destroys nothing."
        } else {
            "The plan does not rebuild the state yet. Do not approve it before each of these is settled."
        }
    }
}
