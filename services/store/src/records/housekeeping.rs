//! What housekeeping keeps track of.

pub mod expiry;
mod home;
mod loose;
mod removal;
mod tally;

pub use expiry::Model as Expiry;
pub(crate) use home::Home;
use sea_orm::{ConnectionTrait, TryGetableMany, Value};

use crate::{Db, Result};

impl Db<'_> {
    pub(super) async fn select<Row: TryGetableMany>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        let statement = self.statement(sql, values);
        let rows = self.connection.query_all_raw(statement).await?;
        Ok(rows.iter().map(|row| row.try_get_many_by_index()).collect::<Result<_, _>>()?)
    }

    async fn finds_any(&self, rest: &str, values: Vec<Value>) -> Result<bool> {
        Ok(!self.select::<(String,)>(&format!("SELECT 'yes' FROM {rest} LIMIT 1"), values).await?.is_empty())
    }

    async fn alter(&self, sql: &str, values: Vec<Value>) -> Result<()> {
        let statement = self.statement(sql, values);
        Ok(self.connection.execute_raw(statement).await.map(drop)?)
    }
}
