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
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AcceptInvitation {
    pub code: String,
    /// The new password, or the present one of someone who already has an account.
    pub password: String,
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
    pub role: Option<Role>,
    pub workspace_roles: Vec<WorkspaceRole>,
    pub reads_raw_state: bool,
    /// False until the invitation is accepted.
    pub joined: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceRole {
    pub workspace: String,
    pub role: Role,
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
