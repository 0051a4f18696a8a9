//! The newest listing of what exists, under each name.

pub mod ignore;

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "listings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    /// Sealed.
    pub body: Vec<u8>,
    pub loaded_by: String,
    pub loaded_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn listings(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_asc(Column::Name).all(&self.connection).await?)
    }

    pub async fn listing(&self, org: &OrgId, name: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((org.clone(), name.to_owned())).one(&self.connection).await?)
    }
}
