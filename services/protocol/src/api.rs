//! The bodies and queries of the REST API. Lists are newest first.

mod access;
pub mod approvals;
mod audit;
pub mod backup;
mod break_glass;
pub mod declared;
pub mod drift;
pub mod engines;
pub mod escrow;
pub mod external;
pub mod forges;
mod freezes;
pub mod history;
pub mod identity;
pub mod installation;
pub mod merges;
pub mod notifications;
pub mod order;
pub mod outputs;
mod policy;
pub mod pools;
pub mod previews;
mod repos;
mod requests;
mod runs;
pub mod service;
pub mod sign_on;
mod state;
pub mod triggers;
pub mod variable_sets;
mod workspaces;

pub use access::*;
pub use audit::*;
pub use break_glass::*;
pub use freezes::*;
pub use history::StateVersion;
pub use interlock_config::Engine;
pub use interlock_rules::access::{Permission, Role};
pub use interlock_rules::freeze::FreezeStatus;
pub use interlock_rules::policy::{EffectivePolicy, Level, Pattern, Policy, PolicyChange};
pub use interlock_rules::run::{RunKind, RunOptions, RunStatus};
pub use interlock_rules::signing::Basis;
pub use interlock_rules::variables::Phase;
pub use policy::*;
pub use repos::*;
pub use requests::*;
pub use runs::*;
use serde::{Deserialize, Serialize};
pub use state::*;
use utoipa::{IntoParams, ToSchema};
pub use workspaces::*;

/// The most entries that one page of a list has.
pub const MAX_PAGE: u64 = 1000;

/// The body of every refusal and failure.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// `invalid`, `unauthenticated`, `forbidden`, `not_found`, `method_not_allowed`, `conflict`, `too_large`,
    /// `repository`, `throttled`, `rate_limited`, `code_needed`, `stale_sign_in`, `disk_full`, `unavailable` or `internal`.
    pub code: String,
    /// The cause and the next step, for a person.
    pub message: String,
}

/// The reply of an operation that has nothing else to say.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Done {
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AllQuery {
    /// Include those that are over.
    #[serde(default)]
    pub all: bool,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many to leave out at the start.
    pub skip: Option<usize>,
}

impl AllQuery {
    /// The first page, as long as a page can be.
    pub fn newest(all: bool) -> AllQuery {
        AllQuery { all, limit: Some(MAX_PAGE), skip: None }
    }
}
