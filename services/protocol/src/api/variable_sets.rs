//! Variables that workspaces share, and which value a workspace gets.

use chrono::{DateTime, Utc};
pub use interlock_rules::variable_sets::{Tie, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Phase, Variable};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVariableSet {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    #[serde(default)]
    pub everywhere: bool,
    #[serde(default)]
    pub priority: i32,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VariableSetChange {
    pub description: Option<String>,
    /// Replaces all of its labels.
    pub labels: Option<Vec<String>>,
    pub everywhere: Option<bool>,
    pub priority: Option<i32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VariableSet {
    pub name: String,
    pub description: Option<String>,
    /// It reaches the workspaces that have one of them.
    pub labels: Vec<String>,
    /// It reaches every workspace of the organization.
    pub everywhere: bool,
    /// Among sets, the higher wins.
    pub priority: i32,
    pub variables: Vec<Variable>,
    pub workspaces: Vec<String>,
    pub withheld: Vec<Withheld>,
    pub ties: Vec<Tie>,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
}

/// A set that a workspace does not get, because its own admin gave it the label.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Withheld {
    pub set: String,
    pub workspace: String,
    pub label: String,
}

/// Where a workspace's values come from, besides its own variables.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VariableSources {
    pub workspace: String,
    /// The strongest first.
    pub sets: Vec<String>,
    pub withheld: Vec<Withheld>,
    pub ties: Vec<Tie>,
    /// From the workspace's directory. Later ones win.
    pub var_files: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VarFiles {
    pub var_files: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EffectiveVariables {
    #[serde(flatten)]
    pub sources: VariableSources,
    /// Whose defaults and files are shown.
    pub commit: Option<String>,
    pub variables: Vec<EffectiveVariable>,
    /// What would fail the next plan, or could not be read.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EffectiveVariable {
    pub key: String,
    pub env: bool,
    /// Null where plans and applies get the same.
    pub phase: Option<Phase>,
    /// The strongest first.
    pub values: Vec<OfferedValue>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OfferedValue {
    pub verdict: Verdict,
    pub source: ValueSource,
    /// The set, file or cloud.
    pub source_name: Option<String>,
    /// It sets an input as `TF_VAR_…`.
    pub through_environment: bool,
    /// Null for a secret, and for what only a job knows.
    pub value: Option<String>,
    pub secret: bool,
    pub hcl: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ValueSource {
    Identity,
    Workspace,
    Set,
    File,
    Default,
}

impl OfferedValue {
    /// Where it comes from, for people.
    pub fn origin(&self) -> String {
        let name = self.source_name.as_deref().unwrap_or_default();
        let place = match self.source {
            ValueSource::Identity => format!("identity for {name}"),
            ValueSource::Workspace => "workspace".to_owned(),
            ValueSource::Set => format!("set {name}"),
            ValueSource::File => format!("file {name}"),
            ValueSource::Default => "default".to_owned(),
        };
        if self.through_environment { format!("{place}, as TF_VAR_") } else { place }
    }
}
