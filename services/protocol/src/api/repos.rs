//! Repositories. Types that hold a secret have no `Debug`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::forges::{ForgeConnection, NewForge};

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRepo {
    pub name: String,
    pub url: String,
    #[serde(default)]
    pub access: RepoAccess,
    /// Connects its forge too. Over HTTPS, a repository without credentials of its own is fetched with the forge's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forge: Option<NewForge>,
}

/// How to reach a repository: a token for HTTPS, or a key and a pinned host key for SSH.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RepoAccess {
    pub username: Option<String>,
    pub token: Option<String>,
    pub ssh_key: Option<String>,
    pub ssh_passphrase: Option<String>,
    pub host_key: Option<String>,
}

/// What is left out stays as it is.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RepoChange {
    pub access: RepoAccess,
    pub rotate_webhook_secret: bool,
    /// Fetches then use the forge's credentials, or none.
    pub forget_credentials: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Repo {
    pub name: String,
    pub url: String,
    pub webhook_url: String,
    /// Shown only when it is made or rotated.
    pub webhook_secret: Option<String>,
    pub fetched_at: Option<DateTime<Utc>>,
    /// Why the last fetch failed.
    pub error: Option<String>,
    /// Null for a repository that is only fetched.
    pub forge: Option<ForgeConnection>,
    pub created_at: DateTime<Utc>,
}
