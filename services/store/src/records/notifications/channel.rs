//! Where an organization's notifications go.

use interlock_rules::notifications::{ChannelKind, Routing};
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use super::{ChannelId, delivery, notice};
use crate::{Db, Json, OrgId, Result, Tx, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "notification_channels")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: ChannelId,
    pub org_id: OrgId,
    pub name: String,
    pub kind: Word<ChannelKind>,
    /// The part of the destination that may be shown.
    pub target: String,
    /// Sealed.
    pub destination: Vec<u8>,
    pub routing: Json<Routing>,
    /// Every audit event up to this one has become a notice, or was not for this channel.
    pub read_through: i64,
    pub created_at: DateTimeUtc,
}

impl Model {
    /// In the outbox. Urgent messages have a queue of their own, so that none waits behind one that keeps failing.
    pub fn queue(&self, is_urgent: bool) -> String {
        format!("{}{}", self.id, if is_urgent { "-urgent" } else { "" })
    }

    pub fn queues(&self) -> [String; 2] {
        [true, false].map(|is_urgent| self.queue(is_urgent))
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn channels(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }

    pub async fn channels_of_every_org(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().all(&self.connection).await?)
    }
}

impl Tx<'_> {
    /// With its log, and all that it has yet to be told.
    pub async fn delete_channel(&mut self, channel: &Model) -> Result<()> {
        for queue in channel.queues() {
            self.empty_queue(&queue).await?;
        }
        notice::Entity::delete_many().filter(notice::Column::ChannelId.eq(&channel.id)).exec(&self.connection).await?;
        let deliveries = delivery::Entity::delete_many().filter(delivery::Column::ChannelId.eq(&channel.id));
        deliveries.exec(&self.connection).await?;
        self.delete(channel).await
    }
}
