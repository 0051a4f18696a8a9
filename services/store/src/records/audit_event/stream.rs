//! Streams of the audit log to other services, and how far each has got.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_streams")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    /// Its queue in the outbox. A later stream of the same name has another.
    pub queue: String,
    /// The part of the address that may be shown.
    pub target: String,
    /// The whole address, the header and the signing secret, sealed.
    pub receiver: Vec<u8>,
    pub delivered_through: i64,
    pub delivered_at: Option<DateTimeUtc>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn audit_streams(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }

    pub async fn audit_streams_of_every_org(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().all(&self.connection).await?)
    }

    pub async fn audit_stream_of_queue(&self, queue: &str) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::Queue.eq(queue)).one(&self.connection).await?)
    }
}
