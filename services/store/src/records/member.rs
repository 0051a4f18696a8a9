//! A person's place in an organization, from the invitation on.

use std::collections::BTreeMap;

use interlock_rules::access::Role;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::sign_on::Roles;
use crate::{Db, Json, MemberId, OrgId, Result, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "members")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: MemberId,
    pub org_id: OrgId,
    pub name: String,
    /// Commit addresses. They are kept per organization, so that no other one can change them.
    pub emails: Json<Vec<String>>,
    pub role: Option<Word<Role>>,
    pub workspace_roles: Json<BTreeMap<WorkspaceId, Role>>,
    pub reads_raw_state: bool,
    /// Until then the name is only a label, and gives the account of that name nothing.
    pub joined: bool,
    pub invite_digest: Option<String>,
    pub created_at: DateTimeUtc,
}

impl Model {
    pub fn roles(&self) -> Roles {
        Roles { role: self.role.map(|role| role.0), workspaces: self.workspace_roles.0.clone() }
    }

    pub fn set_roles(&mut self, roles: Roles) {
        (self.role, self.workspace_roles) = (roles.role.map(Word), Json(roles.workspaces));
    }

    /// The role in one workspace, or with `None` in the whole organization.
    pub fn role_in(&self, workspace: Option<&WorkspaceId>) -> Option<Role> {
        self.role.map(|role| role.0).max(workspace.and_then(|id| self.workspace_roles.get(id).copied()))
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn members(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }

    pub async fn member(&self, org: &OrgId, name: &str) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Name.eq(name)).one(&self.connection).await?)
    }

    pub async fn memberships(&self, name: &str) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::Name.eq(name))
            .filter(Column::Joined.eq(true))
            .order_by_desc(Column::CreatedAt)
            .all(&self.connection)
            .await?)
    }

    pub async fn is_invited_anywhere(&self, name: &str) -> Result<bool> {
        let invited = Entity::find().filter(Column::Name.eq(name)).filter(Column::Joined.eq(false));
        Ok(invited.one(&self.connection).await?.is_some())
    }

    pub async fn member_invited(&self, digest: &str) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::InviteDigest.eq(digest)).one(&self.connection).await?)
    }
}
