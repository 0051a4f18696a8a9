//! The bulky part of a planned run, kept apart so that lists of runs stay light.

use std::collections::BTreeMap;

use interlock_protocol::api::Commit;
use interlock_review::Item;
use interlock_review::outcome::LineOutcome;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Db, Json, Result, RunId, StoreError};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "plans")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub engine_version: String,
    pub engine_reason: Option<String>,
    /// The digest of the review's blob.
    pub review: String,
    /// The digest of the configuration's blob.
    pub configuration: String,
    /// The digest of the blob with what the review hands on.
    pub memory: String,
    pub items: Json<Vec<Item>>,
    pub changes: Json<Changes>,
    /// The last run whose apply had started, against whose commit the plan's ancestry was judged.
    pub follows: Option<RunId>,
    /// What the apply did, as far as the audit log has it.
    pub outcome: Json<Vec<LineOutcome>>,
}

/// What happened between the last accepted run and this one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// Newest first, and not all of a long history.
    pub commits: Vec<Commit>,
    /// Every address that wrote any of the commits, with one such commit.
    pub writers: BTreeMap<String, String>,
    /// The version of the variables that the last accepted run had.
    pub base_variables_version: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// For a run that is known to be planned.
    pub async fn plan_of(&self, run: &RunId) -> Result<Model> {
        self.plan(run).await?.ok_or_else(|| StoreError::MissingRecord(format!("plan of {run}")))
    }

    pub async fn plan(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }
}
