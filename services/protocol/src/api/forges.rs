//! A repository's connection to its forge.

use chrono::{DateTime, Utc};
pub use interlock_rules::forges::ForgeKind;
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

/// A token, or a GitHub App's id and key. For a repository that is connected, what is left out stays as it is.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewForge {
    /// Needed where the repository's address does not tell.
    pub kind: Option<ForgeKind>,
    /// The forge's address or its API's, where that is not the repository's host.
    pub api_url: Option<String>,
    /// `owner/name`, where the repository's address does not tell.
    pub project: Option<String>,
    pub token: Option<String>,
    pub app_id: Option<String>,
    pub app_private_key: Option<String>,
    /// The name of the overall status, which begins those of the workspaces. `interlock` unless given.
    pub status_name: Option<String>,
    /// True unless given.
    pub install_webhook: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ForgeConnection {
    pub repo: String,
    pub kind: ForgeKind,
    pub api_url: String,
    pub project: String,
    /// The login that comments and statuses come from.
    pub account: String,
    pub is_app: bool,
    /// As the forge told at the last check. An App's tokens are renewed, so it has none.
    pub token_expires_at: Option<DateTime<Utc>>,
    /// The repository has no credentials of its own, and is fetched with the forge's.
    pub fetches: bool,
    /// The status for branch protection to require.
    pub status_name: String,
    pub health: ForgeHealth,
    /// Why the last calls failed, each with its next step.
    pub errors: Vec<String>,
    /// What the credentials were not allowed at the last check.
    pub missing: Vec<String>,
    /// The forge asked not to be called before then.
    pub throttled_until: Option<DateTime<Utc>>,
    pub webhook: WebhookState,
    /// The last rightly signed delivery, to the minute.
    pub heard_at: Option<DateTime<Utc>>,
    pub checked_at: DateTime<Utc>,
    pub connected_by: String,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ForgeHealth {
    Working,
    /// A permission is missing.
    Limited,
    Throttled,
    Failing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WebhookState {
    Installing,
    Installed,
    Failed,
    /// Interlock leaves it to a person.
    Manual,
}
