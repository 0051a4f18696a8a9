//! What a channel has yet to be told. Some stay afterwards: to be reminded of, or so that they are told only once.

use interlock_rules::notifications::{Batch, NotificationEvent};
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use super::ChannelId;
use crate::{Db, Json, OrgId, Result, Tx, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "notices")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub channel_id: ChannelId,
    /// The same for the same news.
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    pub org_id: OrgId,
    pub event: Word<NotificationEvent>,
    pub batch: Json<Batch>,
    /// Of its audit event, from which its words are made.
    pub seq: i64,
    pub noticed_at: DateTimeUtc,
    /// When a message last named it.
    pub told_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

fn of(channel: &ChannelId) -> Select<Entity> {
    Entity::find().filter(Column::ChannelId.eq(channel)).order_by_asc(Column::Seq)
}

impl Db<'_> {
    pub async fn notice(&self, channel: &ChannelId, key: &str) -> Result<Option<Model>> {
        Ok(of(channel).filter(Column::Key.eq(key)).one(&self.connection).await?)
    }

    pub async fn untold_notices(&self, channel: &ChannelId) -> Result<Vec<Model>> {
        Ok(of(channel).filter(Column::ToldAt.is_null()).all(&self.connection).await?)
    }

    /// Of runs that waited for a person, and were last named at or before a time.
    pub async fn notices_to_remind_of(&self, channel: &ChannelId, told_by: DateTimeUtc) -> Result<Vec<Model>> {
        let reminded = NotificationEvent::ALL.into_iter().filter(|event| event.is_reminded()).map(Word);
        let told = of(channel).filter(Column::Event.is_in(reminded)).filter(Column::ToldAt.lte(told_by));
        Ok(told.all(&self.connection).await?)
    }
}

impl Tx<'_> {
    pub async fn forget_notices(&mut self, channel: &ChannelId, told_before: DateTimeUtc) -> Result<()> {
        let old = Entity::delete_many().filter(Column::ChannelId.eq(channel)).filter(Column::ToldAt.lt(told_before));
        old.exec(&self.connection).await?;
        Ok(())
    }
}
