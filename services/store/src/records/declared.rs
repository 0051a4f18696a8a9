//! What a request keeps of a declarative file. The file itself is never stored.

use std::collections::BTreeSet;

use interlock_protocol::api::{Engine, StateMode, WorkspaceChange};
use interlock_rules::triggers::Patterns;
use serde::{Deserialize, Serialize};

use crate::pools::PoolId;
use crate::{RepoId, WorkspaceId};

/// The settings of a workspace that are kept outside its own record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extras {
    pub var_files: Vec<String>,
    /// Names of workspaces.
    pub after: BTreeSet<String>,
    pub patterns: Patterns,
    pub previews: bool,
    /// A cron expression and its time zone.
    pub drift: Option<(String, String)>,
    /// For plans and for applies.
    pub pools: [PoolId; 2],
}

/// A workspace that is created once a second person agrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    pub name: String,
    pub repo: RepoId,
    pub engine: Engine,
    pub state: StateMode,
    pub settings: WorkspaceChange,
    pub extras: Extras,
    /// The workspaces whose gates it is held against.
    pub forerunners: Vec<WorkspaceId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChosenFiles {
    pub paths: Vec<String>,
    /// The person who counts as having changed the workspace's variables.
    pub by: String,
}

impl Default for Extras {
    fn default() -> Extras {
        Extras {
            var_files: Vec::new(),
            after: BTreeSet::new(),
            patterns: Patterns::default(),
            previews: true,
            drift: None,
            pools: [PoolId::of_default(), PoolId::of_default()],
        }
    }
}
