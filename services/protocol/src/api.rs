//! The bodies and queries of the REST API. Lists are newest first.

mod access;
pub mod approvals;
mod audit;
mod repos;
mod requests;
mod runs;
mod state;
mod workspaces;

pub use access::*;
pub use audit::*;
pub use interlock_config::Engine;
pub use interlock_rules::access::Role;
pub use interlock_rules::run::{RunKind, RunOptions, RunStatus};
pub use interlock_rules::signing::Basis;
pub use interlock_rules::variables::Phase;
pub use repos::*;
pub use requests::*;
pub use runs::*;
use serde::{Deserialize, Serialize};
pub use state::*;
use utoipa::ToSchema;
pub use workspaces::*;

/// The body of every refusal and failure.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// `invalid`, `unauthenticated`, `forbidden`, `not_found`, `conflict`, `too_large`, `repository`, `disk_full` or
    /// `internal`.
    pub code: String,
    /// The cause and the next step, for a person.
    pub message: String,
}

/// The reply of an operation that has nothing else to say.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Done {
    pub message: String,
}
