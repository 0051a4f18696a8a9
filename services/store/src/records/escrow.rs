//! An organization's escrow, and how its copying fares.

pub mod copy;
pub mod drill;

use interlock_rules::escrow::EscrowPlace;
use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, QueryResult};
use serde::{Deserialize, Serialize};

pub use self::Model as Escrow;
pub use self::copy::{CopyFile, CopyFiles, Model as StateCopy};
pub use self::drill::Model as Drill;
use crate::{Db, Json, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "escrows")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    pub setting: Json<EscrowSetting>,
    /// Failed ones, in a row.
    pub attempts: i32,
    pub error: Option<String>,
    /// No attempt begins before this.
    pub due_at: DateTimeUtc,
    pub checked_at: Option<DateTimeUtc>,
    pub check_error: Option<String>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EscrowSetting {
    pub id: String,
    /// Settings with the same place and recipients, one after the other, share it, and with it their copies and drills.
    pub series: String,
    pub place: EscrowPlace,
    pub recipients: Vec<String>,
    pub account: Option<String>,
    /// A bucket's, sealed.
    pub access_key: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EscrowChange {
    /// The id of the setting that it replaces.
    pub over: Option<String>,
    pub to: Option<Box<EscrowSetting>>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn escrow(&self, org: &OrgId) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).one(&self.connection).await?)
    }

    /// Of every organization, each with the number of its newest audit event.
    pub async fn escrows_due(&self, now: DateTimeUtc) -> Result<Vec<(Model, i64)>> {
        let sql = "SELECT s.*, COALESCE((SELECT MAX(e.seq) FROM audit_events e WHERE e.org_id = s.org_id), 0) AS head
            FROM escrows s WHERE s.due_at <= $1";
        let statement = self.statement(sql, [now.into()]);
        let with_head = |row: &QueryResult| Ok((Model::from_query_result(row, "")?, row.try_get("", "head")?));
        self.connection.query_all_raw(statement).await?.iter().map(with_head).collect()
    }
}
