//! Each organization's last job in a pool.

use interlock_rules::pools::Turn;
use sea_orm::entity::prelude::*;

use super::PoolId;
use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "pool_turns")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub pool_id: PoolId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    pub number: i64,
    pub was_apply: bool,
}

impl Model {
    pub fn turn(&self) -> Turn {
        Turn { number: self.number, was_apply: self.was_apply }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn turns(&self, pool: &PoolId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::PoolId.eq(pool)).all(&self.connection).await?)
    }
}
