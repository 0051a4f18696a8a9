//! People, organizations and tokens. Types that hold a secret have no `Debug`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Role;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Me {
    pub name: String,
    pub is_person: bool,
    pub administers_installation: bool,
    pub orgs: Vec<Org>,
    /// The token comes from single sign-on, and opens only the one organization in `orgs`.
    #[serde(default)]
    pub single_sign_on: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Org {
    pub name: String,
    /// The caller's role in all of it. Null for someone who has roles only in single workspaces.
    pub role: Option<Role>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NewOrg {
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Login {
    pub name: String,
    pub password: String,
    /// A one-time or recovery code, where TOTP is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub one_time_code: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AcceptInvitation {
    pub code: String,
    /// The new password, or the present one of someone who already has an account.
    pub password: String,
    /// A one-time or recovery code, where the account has TOTP on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub one_time_code: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct SignedIn {
    pub token: String,
    pub name: String,
    /// The organization just joined, or else one of the person's.
    pub org: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct ChangePassword {
    pub current: String,
    pub new: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub name: String,
    /// The address that the person's commits carry.
    pub email: String,
    pub role: Role,
    /// Gives the role in this workspace only.
    pub workspace: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Invited {
    pub name: String,
    /// The one-time code.
    pub invite: String,
    /// The page that takes the code.
    pub url: String,
    pub expires_at: DateTime<Utc>,
    /// The request that the role waits for. Until it is confirmed, the person is an operator.
    pub request: Option<String>,
}

/// What an invitation's page shows before it is accepted.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    pub name: String,
    /// Null for a link that only sets a password.
    pub org: Option<String>,
    /// The person has an account already, and gives its password.
    pub has_account: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub name: String,
    pub emails: Vec<String>,
    /// Those of `emails` that the organization's provider has verified. An admin set the others.
    #[serde(default)]
    pub verified_emails: Vec<String>,
    /// With what their teams give.
    pub role: Option<Role>,
    pub workspace_roles: Vec<WorkspaceRole>,
    pub reads_raw_state: bool,
    /// False until the invitation is accepted.
    pub joined: bool,
    /// What the organization's provider calls them, if they are linked to it.
    #[serde(default)]
    pub sso_login: Option<String>,
    #[serde(default)]
    pub teams: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceRole {
    pub workspace: String,
    pub role: Role,
}

/// Reads `NAME=ROLE`.
impl std::str::FromStr for WorkspaceRole {
    type Err = ();

    fn from_str(text: &str) -> Result<WorkspaceRole, ()> {
        let (workspace, role) = text.split_once('=').ok_or(())?;
        Ok(WorkspaceRole { workspace: workspace.trim().to_owned(), role: role.trim().parse().map_err(drop)? })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetRole {
    /// Null takes the role away.
    pub role: Option<Role>,
    pub workspace: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SetEmails {
    pub emails: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SetStateAccess {
    pub allowed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    pub role: Role,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    /// Only a service token has a role of its own.
    pub role: Option<Role>,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    /// Shown only this once.
    pub token: String,
    #[serde(flatten)]
    pub details: Token,
}
