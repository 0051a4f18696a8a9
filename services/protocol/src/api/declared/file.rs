//! What `interlock.yaml` holds. The fields carry the names of its keys.

use serde::Serialize;

use crate::api::{Engine, StateMode};

pub const FILE_NAME: &str = "interlock.yaml";
pub const FORMAT_VERSION: u32 = 1;
pub const MAX_FILE_BYTES: usize = 1 << 20;
pub const MAX_WORKSPACES: usize = 5000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Declaration {
    /// For each key that a workspace leaves out.
    pub defaults: Settings,
    pub workspaces: Vec<DeclaredWorkspace>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct DeclaredWorkspace {
    pub name: String,
    #[serde(flatten)]
    pub settings: Settings,
    /// Written as comments above the workspace, and never read back.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// `None` is a key that is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Settings {
    /// The name under which the repository is connected.
    pub repo: Option<String>,
    pub dir: Option<String>,
    pub branch: Option<String>,
    pub engine: Option<Engine>,
    /// A version or a constraint. The empty text lets the repository decide.
    pub engine_version: Option<String>,
    pub state: Option<StateMode>,
    pub new: Option<bool>,
    pub labels: Option<Vec<String>>,
    /// Counted from `dir`.
    pub var_files: Option<Vec<String>>,
    /// Names of workspaces.
    pub after: Option<Vec<String>>,
    /// Patterns of further files that concern the workspace, counted from the top of the repository.
    pub watch: Option<Vec<String>>,
    /// Patterns of files that do not concern it, counted from the top of the repository.
    pub ignore: Option<Vec<String>>,
    /// Every push to its branch concerns it.
    pub always_plan: Option<bool>,
    pub previews: Option<bool>,
    pub drift: Option<Drift>,
    pub pool: Option<String>,
    pub apply_pool: Option<String>,
    pub auto_apply: Option<bool>,
    pub self_sign_off: Option<bool>,
    /// A duration, such as `12h`. The empty text stands for the server's.
    pub plan_ttl: Option<String>,
    pub stateful: Option<Vec<String>>,
    pub exemptions: Option<Vec<String>>,
    pub signatures: Option<u32>,
    pub forbid_exemptions: Option<bool>,
    pub two_if_unattributed: Option<bool>,
}

/// A workspace's own schedule of drift checks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Drift {
    Off,
    Scheduled { cron: String, time_zone: Option<String> },
}

impl Settings {
    /// These settings, with `defaults` for each key that they leave out.
    pub fn or(&self, defaults: &Settings) -> Settings {
        macro_rules! merged {
            ($($key:ident),*) => { Settings { $($key: self.$key.as_ref().or(defaults.$key.as_ref()).cloned()),* } };
        }
        merged! {
            repo, dir, branch, engine, engine_version, state, new, labels, var_files, after, watch, ignore, always_plan,
            previews, drift, pool, apply_pool, auto_apply, self_sign_off, plan_ttl, stateful, exemptions, signatures,
            forbid_exemptions, two_if_unattributed
        }
    }
}
