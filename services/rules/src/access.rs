//! Roles, and what each may do.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

/// Each role includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Viewer,
    Operator,
    Approver,
    Admin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    Read,
    Operate,
    /// Sign, approve or reject a run, or decide a request.
    Decide,
    /// Ask for a change to state or to a lease, which another approver confirms.
    RequestStateChange,
    /// Freeze or reserve a workspace, and end that.
    Restrain,
    ReadRawState,
    Administer,
}

/// What an actor holds in one scope: an organization, or one of its workspaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub role: Option<Role>,
    pub is_person: bool,
    pub reads_raw_state: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("This needs the {0} role. Ask an admin of the organization for it.")]
    NeedsRole(Role),
    #[error("Service tokens never sign, approve, reject or confirm. A person must do this, with their own token.")]
    NeedsPerson,
    #[error(
        "Reading raw state is a grant of its own, because state holds secrets. An admin gives it with `interlock user state-access NAME allow`."
    )]
    NeedsStateGrant,
}

impl Standing {
    pub fn check(self, permission: Permission) -> Result<(), Denial> {
        let needed = match permission {
            Permission::Read | Permission::ReadRawState => Role::Viewer,
            Permission::Operate => Role::Operator,
            Permission::Decide | Permission::RequestStateChange | Permission::Restrain => Role::Approver,
            Permission::Administer => Role::Admin,
        };
        match permission {
            Permission::Decide if !self.is_person => Err(Denial::NeedsPerson),
            _ if self.role < Some(needed) => Err(Denial::NeedsRole(needed)),
            Permission::ReadRawState if !self.reads_raw_state && self.role != Some(Role::Admin) => {
                Err(Denial::NeedsStateGrant)
            }
            _ => Ok(()),
        }
    }

    pub fn allows(self, permission: Permission) -> bool {
        self.check(permission).is_ok()
    }
}

impl Role {
    pub fn approves(self) -> bool {
        self >= Role::Approver
    }
}

#[cfg(test)]
mod tests {
    use super::Permission::*;
    use super::*;

    fn allowed(role: Option<Role>, is_person: bool, reads_raw_state: bool) -> Vec<Permission> {
        let standing = Standing { role, is_person, reads_raw_state };
        let all = [Read, Operate, Decide, RequestStateChange, Restrain, ReadRawState, Administer];
        all.into_iter().filter(|permission| standing.allows(*permission)).collect()
    }

    #[test]
    fn each_role_includes_those_before_it() {
        assert_eq!(allowed(None, true, true), []);
        assert_eq!(allowed(Some(Role::Viewer), true, false), [Read]);
        assert_eq!(allowed(Some(Role::Operator), true, false), [Read, Operate]);
        assert_eq!(allowed(Some(Role::Approver), true, false), [Read, Operate, Decide, RequestStateChange, Restrain]);
        assert_eq!(allowed(Some(Role::Admin), true, false).len(), 7);
    }

    #[test]
    fn raw_state_is_a_grant_of_its_own() {
        assert_eq!(allowed(Some(Role::Viewer), true, true), [Read, ReadRawState]);
    }

    #[test]
    fn p4_no_service_token_decides() {
        assert!(!allowed(Some(Role::Admin), false, true).contains(&Decide));
    }
}
