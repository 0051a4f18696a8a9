//! The engine that a job runs, and what it needs to fetch providers and modules.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Toolchain {
    /// The organization's id. Only jobs of one tenant share providers.
    pub tenant: String,
    /// The workspace's pin. An apply follows its plan instead.
    pub engine_version: Option<String>,
    /// For `init` alone.
    pub logins: Vec<SourceLogin>,
}

/// A `host` has a port only if that is not the usual one.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SourceLogin {
    Registry { host: String, token: String },
    GitHttps { host: String, username: String, token: String },
    GitSsh { host: String, private_key: String, host_keys: Vec<String> },
}
