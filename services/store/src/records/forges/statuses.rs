//! The statuses that a forge shows for one commit.

use interlock_rules::forges::statuses::Shown;
use sea_orm::entity::prelude::*;

use super::ForgeId;
use crate::{Db, Json, OrgId, Result, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "forge_statuses")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub connection_id: ForgeId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub commit_id: String,
    pub org_id: OrgId,
    /// The pull request that last reported on the commit.
    pub number: i64,
    pub shown: Json<Shown>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn sent_statuses(&self, connection: &ForgeId, commit: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((connection.clone(), commit.to_owned())).one(&self.connection).await?)
    }

    pub async fn sent_statuses_of_pull(&self, connection: &ForgeId, number: i64) -> Result<Vec<Model>> {
        let statuses = Entity::find().filter(Column::ConnectionId.eq(connection));
        Ok(statuses.filter(Column::Number.eq(number)).all(&self.connection).await?)
    }
}

impl Tx<'_> {
    pub async fn save_sent_statuses(&mut self, statuses: &Model) -> Result<()> {
        match self.sent_statuses(&statuses.connection_id, &statuses.commit_id).await? {
            Some(_) => self.update(statuses).await,
            None => self.insert(statuses).await,
        }
    }
}
