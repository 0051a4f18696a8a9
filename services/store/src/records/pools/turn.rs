//! Each organization's last job in a pool.

use interlock_rules::pools::Turn;
use sea_orm::entity::prelude::*;

use super::PoolId;
use crate::{Db, OrgId, Result, Tx};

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

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn last_turn(&self, pool: &PoolId, org: &OrgId) -> Result<Turn> {
        let last = Entity::find_by_id((pool.clone(), org.clone())).one(&self.connection).await?;
        Ok(last.map(|last| Turn { number: last.number, was_apply: last.was_apply }).unwrap_or_default())
    }
}

impl Tx<'_> {
    /// It writes only the organization's own row. Two whose jobs begin at once get the same number, which is true.
    pub async fn take_turn(&mut self, pool: &PoolId, org: &OrgId, is_apply: bool) -> Result<()> {
        let sql = "INSERT INTO pool_turns (pool_id, org_id, number, was_apply)
            VALUES ($1, $2, (SELECT COALESCE(MAX(number), 0) + 1 FROM pool_turns WHERE pool_id = $1), $3)
            ON CONFLICT (pool_id, org_id) DO UPDATE SET number = excluded.number, was_apply = excluded.was_apply";
        let values = [pool.into(), org.into(), is_apply.into()];
        let statement = self.statement(sql, values);
        Ok(self.connection.execute_raw(statement).await.map(drop)?)
    }
}
