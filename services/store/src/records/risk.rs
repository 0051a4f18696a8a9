//! The few numbers of a review that lists show, so that no list opens a review.

use interlock_protocol::api::approvals::Risk;
use sea_orm::entity::prelude::*;

use crate::{Json, RunId, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "risks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub workspace_id: WorkspaceId,
    /// The run's number, by which a workspace's newest review is found.
    pub number: i64,
    pub risk: Json<Risk>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
