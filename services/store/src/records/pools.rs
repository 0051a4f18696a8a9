//! Pools of runners, whose turn it is, and quotas.

mod placement;
mod pool;
pub(super) mod queue;
mod quota;
pub(crate) mod runner;
pub(crate) mod token;
mod turn;

pub use placement::Model as Placement;
pub use pool::Model as Pool;
pub use queue::{Candidate, QueueLane, Queued};
pub use quota::{Allowance, Model as OrgQuota};
pub use runner::Model as Runner;
use serde::{Deserialize, Serialize};
pub use token::Model as RunnerToken;

use crate::WorkspaceId;

crate::ids::ids! {
    PoolId "pool" pool::Entity,
    RunnerTokenId "rtk" token::Entity,
    RunnerId "rnr" runner::Entity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum PoolsChange {
    SetPools {
        workspace: WorkspaceId,
        /// The pools for plans and for applies.
        from: [PoolId; 2],
        to: [PoolId; 2],
        /// Those of the organization's own pools among `to`, as the second person is told.
        tokens: Vec<RunnerTokenId>,
    },
    ConfirmRunnerToken {
        token: RunnerTokenId,
    },
}

impl PoolId {
    /// The shared pool `default`, which a migration made.
    pub fn of_default() -> PoolId {
        PoolId::given("pool-default")
    }
}

impl RunnerTokenId {
    /// The record that stands for the built-in runner's token, which a migration made.
    pub fn built_in() -> RunnerTokenId {
        RunnerTokenId::given("rtk-built-in")
    }
}
