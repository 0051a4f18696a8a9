//! A set of runners that workspaces send their jobs to.

use sea_orm::entity::prelude::*;
use sea_orm::{Condition, QueryOrder};

use super::{PoolId, runner, token, turn};
use crate::{Db, OrgId, Result, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "pools")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: PoolId,
    /// Null for a pool that all organizations share.
    pub org_id: Option<OrgId>,
    pub name: String,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// The organization's own, and then the shared ones. Without an organization, only those.
    pub async fn pools(&self, org: Option<&OrgId>) -> Result<Vec<Model>> {
        let usable = Condition::any().add(Column::OrgId.is_null()).add_option(org.map(|org| Column::OrgId.eq(org)));
        let mut pools = Entity::find().filter(usable).order_by_desc(Column::CreatedAt).all(&self.connection).await?;
        pools.sort_by_key(|pool| pool.org_id.is_none());
        Ok(pools)
    }
}

impl Tx<'_> {
    /// With all that names it.
    pub async fn delete_pool(&mut self, pool: &Model) -> Result<()> {
        for placement in self.placements_in(&pool.id).await? {
            self.delete(&placement).await?;
        }
        turn::Entity::delete_many().filter(turn::Column::PoolId.eq(&pool.id)).exec(&self.connection).await?;
        runner::Entity::delete_many().filter(runner::Column::PoolId.eq(&pool.id)).exec(&self.connection).await?;
        token::Entity::delete_many().filter(token::Column::PoolId.eq(&pool.id)).exec(&self.connection).await?;
        self.delete(pool).await
    }
}
