//! A workspace's variables.

use interlock_rules::variables::Phase;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Result, VariableId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "variables")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: VariableId,
    pub workspace_id: WorkspaceId,
    pub key: String,
    pub env: bool,
    pub phase: Option<Word<Phase>>,
    pub secret: bool,
    /// Sealed, secret or not.
    pub value: Vec<u8>,
    /// A secret that was replaced or removed. It is kept only to be masked, since the state still holds it.
    pub retired: bool,
    pub updated_by: String,
    pub updated_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

fn newest_first(workspace: &WorkspaceId, retired: bool) -> Select<Entity> {
    Entity::find()
        .filter(Column::WorkspaceId.eq(workspace))
        .filter(Column::Retired.eq(retired))
        .order_by_desc(Column::UpdatedAt)
}

impl Db<'_> {
    pub async fn variables(&self, workspace: &WorkspaceId) -> Result<Vec<Model>> {
        Ok(newest_first(workspace, false).all(&self.connection).await?)
    }

    pub async fn retired_secrets(&self, workspace: &WorkspaceId) -> Result<Vec<Model>> {
        Ok(newest_first(workspace, true).all(&self.connection).await?)
    }
}
