//! Patterns for objects that are meant to be unmanaged.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "listing_ignores")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub pattern: String,
    pub reason: String,
    pub added_by: String,
    pub added_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn listing_ignores(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_asc(Column::Pattern).all(&self.connection).await?)
    }

    pub async fn listing_ignore(&self, org: &OrgId, pattern: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((org.clone(), pattern.to_owned())).one(&self.connection).await?)
    }
}
