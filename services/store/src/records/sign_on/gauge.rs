//! The throttle's gauges. They are records so that they hold across restarts and servers.

use sea_orm::entity::prelude::*;

use crate::{Db, Result, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sign_in_gauges")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub gauge: String,
    /// A digest of the name, which may be a password typed into the wrong field. Empty for all names.
    #[sea_orm(primary_key, auto_increment = false)]
    pub account: String,
    /// Empty for all addresses.
    #[sea_orm(primary_key, auto_increment = false)]
    pub address: String,
    pub clear_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// When the gauge with this one's key is clear, if it has a record.
    pub async fn gauge_clear_at(&self, level: &Model) -> Result<Option<DateTimeUtc>> {
        let key = (level.gauge.clone(), level.account.clone(), level.address.clone());
        Ok(Entity::find_by_id(key).one(&self.connection).await?.map(|stored| stored.clear_at))
    }
}

impl Tx<'_> {
    pub async fn save_gauge(&mut self, level: &Model) -> Result<()> {
        self.delete(level).await?;
        self.insert(level).await
    }

    pub async fn forget_gauges_clear_by(&mut self, now: DateTimeUtc) -> Result<()> {
        Entity::delete_many().filter(Column::ClearAt.lte(now)).exec(&self.connection).await?;
        Ok(())
    }

    /// Also those of addresses alone, since nobody knows where the person will come from.
    pub async fn forget_gauges_of(&mut self, account: &str) -> Result<()> {
        Entity::delete_many().filter(Column::Account.is_in([account, ""])).exec(&self.connection).await?;
        Ok(())
    }
}
