//! What a workspace's record holds about a lost state and a move, and the requests that concern them.

use interlock_protocol::api::StateMode;
use interlock_protocol::api::external::Backend;
use interlock_rules::external::LossKind;
use serde::{Deserialize, Serialize};

use crate::{RequestId, RunId, StateId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum ExternalChange {
    AcceptState { over: StateId, found: StateId },
    MigrateState { over: StateId, to: StateMode },
}

/// What a job found in place of the current state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub kind: LossKind,
    /// The loss is over once another version is current.
    pub over: StateId,
    pub found: StateId,
    /// Where it was found. None for managed state.
    pub backend: Option<Backend>,
}

/// A confirmed move. It takes effect if this one run ends without changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub to: StateMode,
    pub run: RunId,
    pub request: RequestId,
}
