//! The variables and the identity that a job gets.

use interlock_rules::identity::{Cloud, Login};
use interlock_rules::variables::Phase;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct JobVariable {
    pub key: String,
    pub value: String,
    pub env: bool,
    pub secret: bool,
    pub phase: Option<Phase>,
    #[serde(default)]
    pub hcl: bool,
    /// It comes from a set, so the configuration need not declare it.
    #[serde(default)]
    pub shared: bool,
}

/// What a job signs in as. It asks for the tokens when it starts, and again while it runs.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub logins: Vec<Login>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct IdentityTokens {
    pub tokens: Vec<IdentityToken>,
    pub renew_after_seconds: u32,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct IdentityToken {
    pub cloud: Cloud,
    pub token: String,
}

/// What to mask of a JSON Web Token: all of it, and its signature, from which the rest could be put together.
pub fn secret_parts(token: &str) -> [&str; 2] {
    [token, token.rsplit('.').next().unwrap_or(token)]
}
