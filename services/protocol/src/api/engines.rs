//! Credentials for private registries and modules.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, AsRefStr, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CredentialKind {
    /// A registry of modules or providers, or a network mirror.
    Registry,
    GitHttps,
    GitSsh,
}

/// It replaces the credential of the same kind and host. It holds a secret, so it has no `Debug`.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetCredential {
    pub kind: CredentialKind,
    /// A name with an optional port.
    pub host: String,
    /// A token, or for `git-ssh` a private key without a passphrase.
    pub secret: String,
    /// Only for `git-https`, where the host wants one.
    pub username: Option<String>,
    /// Only for `git-ssh`: the host's public keys, as `ssh-keyscan` prints them.
    pub host_key: Option<String>,
}

/// Its secret is never shown.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    pub kind: CredentialKind,
    pub host: String,
    pub host_keys: Vec<String>,
    pub updated_by: String,
    pub updated_at: DateTime<Utc>,
}
