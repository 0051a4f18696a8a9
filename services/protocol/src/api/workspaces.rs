//! Workspaces and their variables.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::{IntoParams, ToSchema};

use super::external::{Backend, Moving, StateLost};
use super::{Candidate, Engine, Freeze, Phase, PolicyChange, Reservation, Role, Run};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewWorkspace {
    pub name: String,
    pub repo: String,
    pub dir: Option<String>,
    /// The repository's default branch unless given.
    pub branch: Option<String>,
    pub engine: Option<Engine>,
    /// A version or a constraint. Unless given, the repository decides.
    pub engine_version: Option<String>,
    /// Unless given: `external` if the configuration declares a backend, and otherwise `managed`.
    pub state: Option<StateMode>,
    /// Nothing exists yet, although the configuration declares a backend.
    pub new: bool,
    pub auto_apply: bool,
    pub self_sign_off: bool,
    pub stateful: Vec<String>,
    /// Those whose policy has exemptions are added once a second person agrees.
    pub labels: Vec<String>,
    pub plan_ttl_seconds: Option<u32>,
    /// The pool whose runners plan and apply: the shared `default` unless given.
    pub pool: Option<String>,
    /// Another pool for applies.
    pub apply_pool: Option<String>,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceChange {
    pub repo: Option<String>,
    pub dir: Option<String>,
    pub branch: Option<String>,
    pub engine: Option<Engine>,
    /// A version or a constraint. The empty string lets the repository decide again.
    pub engine_version: Option<String>,
    pub new: Option<bool>,
    pub auto_apply: Option<bool>,
    pub self_sign_off: Option<bool>,
    /// Short for `policy.stateful`.
    pub stateful: Option<Vec<String>>,
    /// The workspace's own level of policy.
    pub policy: Option<PolicyChange>,
    /// Replaces all of its labels.
    pub labels: Option<Vec<String>>,
    pub plan_ttl_seconds: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StateMode {
    Managed,
    External,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Workspace {
    pub name: String,
    pub repo: String,
    pub dir: String,
    pub branch: String,
    pub engine: Engine,
    /// The pinned version or constraint. Null follows the repository.
    pub engine_version: Option<String>,
    pub state: StateMode,
    /// The repository's own backend, once a plan has read it. It stays after a move to managed state.
    pub backend: Option<Backend>,
    pub state_lost: Option<StateLost>,
    pub moving: Option<Moving>,
    pub new: bool,
    pub auto_apply: bool,
    pub self_sign_off: bool,
    /// The patterns of its own level of policy.
    pub stateful: Vec<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    /// Only on creating it: the request that labels with exemptions wait for.
    pub request: Option<String>,
    /// Those in force now.
    #[serde(default)]
    pub freezes: Vec<Freeze>,
    pub reservation: Option<Reservation>,
    pub plan_ttl_seconds: u32,
    /// Why nothing can run, and the way out.
    pub held: Option<String>,
    /// After a restore, the state waits to be checked or confirmed.
    #[serde(default)]
    pub unconfirmed: bool,
    /// The run that holds the lease.
    pub leased_to: Option<String>,
    pub candidates: Vec<Candidate>,
    /// The newest tracked run is not accepted.
    pub behind: bool,
    /// The workspaces that it comes directly after.
    #[serde(default)]
    pub after: Vec<String>,
    /// Why the branch cannot be read.
    pub source_error: Option<String>,
    /// How many objects its state manages.
    pub resources: u64,
    pub latest_run: Option<Run>,
    /// The address for `backend "http"`.
    pub state_url: String,
    /// The caller's role in it.
    pub role: Role,
    #[serde(default)]
    pub may_freeze: bool,
    /// The caller holds a grant to open break-glass here.
    #[serde(default)]
    pub may_break_glass: bool,
    pub created_at: DateTime<Utc>,
}

impl Workspace {
    pub fn is_left_behind(&self) -> bool {
        is_left_behind(self.behind, self.latest_run.as_ref().map(|run| run.status))
    }
}

/// Behind, with no run under way that could catch up. Only then are people told that it is behind.
pub(crate) fn is_left_behind(behind: bool, latest_run: Option<super::RunStatus>) -> bool {
    behind && latest_run.is_none_or(|status| status.has_ended())
}

/// What it takes to choose among many workspaces.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceBrief {
    pub name: String,
    pub repo: String,
    pub dir: String,
    pub branch: String,
    pub labels: Vec<String>,
    pub role: Role,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetVariable {
    pub value: String,
    /// An environment variable, instead of an input of the configuration.
    #[serde(default)]
    pub env: bool,
    #[serde(default)]
    pub secret: bool,
    /// The value is an HCL expression, instead of text.
    #[serde(default)]
    pub hcl: bool,
    pub phase: Option<Phase>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Variable {
    pub key: String,
    /// Null for a secret.
    pub value: Option<String>,
    pub env: bool,
    pub secret: bool,
    #[serde(default)]
    pub hcl: bool,
    pub phase: Option<Phase>,
    pub updated_by: String,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct VariableQuery {
    /// Also stop masking the values that it has had.
    #[serde(default)]
    pub forget: bool,
    #[serde(default)]
    pub env: bool,
    pub phase: Option<Phase>,
}
