//! Organizations: the tenants.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "orgs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: OrgId,
    pub name: String,
    /// The organization's data key, sealed by the master key.
    pub wrapped_key: Vec<u8>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn org_named(&self, name: &str) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::Name.eq(name)).one(&self.connection).await?)
    }

    pub async fn every_org(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().all(&self.connection).await?)
    }

    pub async fn first_org(&self) -> Result<Option<Model>> {
        Ok(Entity::find().order_by_asc(Column::CreatedAt).one(&self.connection).await?)
    }
}
