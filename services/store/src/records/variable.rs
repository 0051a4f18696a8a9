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
    pub updated_by: String,
    pub updated_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn variables(&self, workspace: &WorkspaceId) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::WorkspaceId.eq(workspace))
            .order_by_desc(Column::UpdatedAt)
            .all(&self.connection)
            .await?)
    }
}
