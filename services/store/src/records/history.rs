//! Each workspace's inventory, which can always be made again from its state, and the runs behind its states.

use sea_orm::entity::prelude::*;
use sea_orm::sea_query::OnConflict;
use sea_orm::{IntoActiveModel, QueryOrder, QuerySelect, QueryTrait};

use super::{run, state};
use crate::{Db, Result, Run, Tx, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "inventories")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    /// Names its format and all that went into it. It is out of date once that differs.
    pub made_from: String,
    /// Sealed.
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn inventory(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    /// The runs that wrote or pulled any of the workspace's states.
    pub async fn runs_behind_states(&self, workspace: &WorkspaceId) -> Result<Vec<Run>> {
        let states = state::Entity::find().filter(state::Column::WorkspaceId.eq(workspace));
        let ids = states.select_only().column(state::Column::RunId).into_query();
        Ok(run::Entity::find().filter(run::Column::Id.in_subquery(ids)).all(&self.connection).await?)
    }

    pub async fn newest_planned_run(&self, workspace: &WorkspaceId) -> Result<Option<Run>> {
        Ok(run::Entity::find()
            .filter(run::Column::WorkspaceId.eq(workspace))
            .filter(run::can_apply())
            .filter(run::Column::Digest.is_not_null())
            .order_by_desc(run::Column::Number)
            .one(&self.connection)
            .await?)
    }
}

impl Tx<'_> {
    pub async fn put_inventory(&mut self, inventory: Model) -> Result<()> {
        let replace =
            OnConflict::column(Column::WorkspaceId).update_columns([Column::MadeFrom, Column::Body]).to_owned();
        Entity::insert(inventory.into_active_model())
            .on_conflict(replace)
            .exec_without_returning(&self.connection)
            .await?;
        Ok(())
    }
}
