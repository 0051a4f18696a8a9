//! A workspace's roles in the clouds, and the keys and tokens with which its jobs take them.

mod key;
mod token;

use interlock_rules::identity::IdentitySettings;
pub use key::Model as SigningKey;
use sea_orm::entity::prelude::*;
pub use token::Model as IssuedToken;

use crate::{Db, Json, Result, WorkspaceId};

pub type SettingsRow = Model;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "identity_settings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub settings: Json<IdentitySettings>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn identity_settings(&self, workspace: &WorkspaceId) -> Result<IdentitySettings> {
        let row = Entity::find_by_id(workspace.clone()).one(&self.connection).await?;
        Ok(row.map(|row| row.settings.0).unwrap_or_default())
    }
}
