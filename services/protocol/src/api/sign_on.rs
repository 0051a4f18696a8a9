//! Single sign-on, teams, second factors and signing a terminal in. Types that hold a secret have no `Debug`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Role, SignedIn, WorkspaceRole};

/// How people sign in to an organization.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SignInSettings {
    pub provider: Option<SsoProvider>,
    /// To register with the provider.
    pub redirect_url: String,
    /// Where people begin.
    pub sign_in_url: String,
    pub teams: Vec<Team>,
    /// Those who have come through the provider, the latest first.
    pub people: Vec<SsoPerson>,
    /// Approvers and admins whom no identity at the provider is linked to. Each could hold a second account through it.
    pub unlinked_approvers: Vec<String>,
    /// How old a sign-in may be when it signs a stateful line. Null for any age.
    pub fresh_sign_in_seconds: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct SsoProvider {
    pub issuer: String,
    pub client_id: String,
    pub has_client_secret: bool,
    pub scopes: Vec<String>,
    pub groups_claim: String,
    pub assume_fresh: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSsoProvider {
    pub issuer: String,
    pub client_id: String,
    /// Left out, the present one stays, if issuer and client id do.
    pub client_secret: Option<String>,
    /// Beyond `openid`, `profile`, `email` and, where the provider offers it, `groups`.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// `groups` unless given.
    pub groups_claim: Option<String>,
    /// Count a sign-in as fresh although the provider gives no `auth_time`.
    #[serde(default)]
    pub assume_fresh: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Team {
    pub name: String,
    pub groups: Vec<String>,
    pub role: Option<Role>,
    pub workspace_roles: Vec<WorkspaceRole>,
    /// As of each one's last sign-in.
    pub members: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTeam {
    /// Whoever is in any of them is in the team.
    pub groups: Vec<String>,
    pub role: Option<Role>,
    #[serde(default)]
    pub workspace_roles: Vec<WorkspaceRole>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SsoPerson {
    pub name: String,
    pub issuer: String,
    pub subject: String,
    /// What the provider calls them.
    pub login: String,
    pub teams: Vec<String>,
    pub signed_in_at: DateTime<Utc>,
    /// They were removed, and stay out until they are readmitted.
    pub removed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetFreshSignIn {
    /// Null asks for none.
    pub seconds: Option<u32>,
}

/// The ways in which the caller can sign in.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SignInMethods {
    pub totp: bool,
    pub recovery_codes_left: usize,
    /// The caller's organizations that have a provider.
    pub providers: Vec<OwnProvider>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OwnProvider {
    pub org: String,
    pub issuer: String,
    /// The login there that is linked to the account.
    pub linked_as: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    pub password: String,
    /// A one-time or recovery code, where TOTP is on.
    pub one_time_code: Option<String>,
}

/// What an authenticator app is given.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TotpSetup {
    /// In base32.
    pub secret: String,
    /// An `otpauth://` address.
    pub url: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct OneTimeCode {
    pub one_time_code: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct RecoveryCodes {
    /// Shown only this once. Each works once.
    pub recovery_codes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TerminalLogin {
    /// What the person types on the page at `url`.
    pub code: String,
    pub url: String,
    /// Stays in the terminal, which asks with it for the token.
    pub secret: String,
    pub expires_at: DateTime<Utc>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TerminalSecret {
    pub secret: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TerminalAnswer {
    /// Null while nobody has confirmed the code.
    pub signed_in: Option<SignedIn>,
}

/// What a person checks before they let a terminal in.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WaitingTerminal {
    pub code: String,
    pub address: String,
    pub is_at_your_address: bool,
    pub asked_at: DateTime<Utc>,
}
