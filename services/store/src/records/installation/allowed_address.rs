//! Hosts and ranges that organizations may use, though they are not public.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "allowed_addresses")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub address: String,
    pub reason: Option<String>,
    pub added_by: String,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Newest first.
    pub async fn allowed_addresses(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }
}
