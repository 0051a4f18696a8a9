//! The history of a drift record.

use interlock_protocol::api::drift::records::DriftStep;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use super::DriftRecordId;
use crate::{Db, OrgId, Result, RunId, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "drift_entries")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub record_id: DriftRecordId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i32,
    pub org_id: OrgId,
    pub step: Word<DriftStep>,
    pub actor: String,
    /// It never holds a value of the attribute.
    pub note: Option<String>,
    pub run_id: Option<RunId>,
    pub created_at: DateTimeUtc,
}

fn newest_first(record: &DriftRecordId) -> Select<Entity> {
    Entity::find().filter(Column::RecordId.eq(record)).order_by_desc(Column::Number)
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn drift_history(&self, record: &DriftRecordId) -> Result<Vec<Model>> {
        Ok(newest_first(record).all(&self.connection).await?)
    }

    pub async fn newest_drift_entry(&self, record: &DriftRecordId) -> Result<Option<Model>> {
        Ok(newest_first(record).one(&self.connection).await?)
    }
}
