//! What people write under a run. A comment is never edited or removed.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Result, RunId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "comments")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    /// Counts from 1 in its run.
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    /// The line, override or finding that it is about.
    pub item_id: Option<String>,
    pub address: Option<String>,
    pub person: String,
    pub body: String,
    pub created_at: DateTimeUtc,
}

fn newest_first(run: &RunId) -> Select<Entity> {
    Entity::find().filter(Column::RunId.eq(run)).order_by_desc(Column::Number)
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn comments(&self, run: &RunId) -> Result<Vec<Model>> {
        Ok(newest_first(run).all(&self.connection).await?)
    }

    pub async fn newest_comment(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(newest_first(run).one(&self.connection).await?)
    }
}
