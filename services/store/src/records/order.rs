//! One workspace comes directly after another.

mod skip;

use sea_orm::FromQueryResult;
use sea_orm::entity::prelude::*;
pub use skip::Model as Skip;

use super::run::IS_UNTARGETED;
use crate::{Db, OrgId, Result, WorkspaceId};

pub type Step = Model;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "workspace_order")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub after_id: WorkspaceId,
    pub org_id: OrgId,
}

#[derive(Debug, FromQueryResult)]
pub struct NamedStep {
    pub workspace_id: WorkspaceId,
    pub workspace: String,
    pub after_id: WorkspaceId,
    pub after: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

/// A step ends with either of its workspaces.
const LIVE: &str = "SELECT o.workspace_id, w.name AS workspace, o.after_id, a.name AS after FROM workspace_order o
    JOIN workspaces w ON w.id = o.workspace_id AND w.live_name IS NOT NULL
    JOIN workspaces a ON a.id = o.after_id AND a.live_name IS NOT NULL
    WHERE o.org_id = $1";

/// For the queue, of its run `r`: a workspace directly before it is surely behind. It spares loading the many runs
/// that wait for one workspace, and `rules::order` decides about the rest.
pub(super) fn surely_waits() -> String {
    format!(
        "(r.kind = 'tracked' AND r.status = 'queued' AND EXISTS (
            SELECT 1 FROM workspace_order o
            JOIN workspaces earlier ON earlier.id = o.after_id AND earlier.live_name IS NOT NULL
            JOIN runs newest ON newest.id = (
                SELECT id FROM runs WHERE workspace_id = o.after_id AND kind = 'tracked' ORDER BY number DESC LIMIT 1
            )
            LEFT JOIN runs accepted ON accepted.id = earlier.accepted_run
            WHERE o.workspace_id = r.workspace_id AND newest.options {IS_UNTARGETED} AND (
                accepted.id IS NULL
                OR (
                    accepted.commit_id NOT IN (newest.head, r.commit_id)
                    AND accepted.head NOT IN (newest.head, r.commit_id)
                    AND accepted.created_at < r.created_at
                )
            )
        ) AND NOT EXISTS (SELECT 1 FROM order_skips WHERE run_id = r.id))"
    )
}

impl Db<'_> {
    pub async fn order_steps(&self, org: &OrgId) -> Result<Vec<NamedStep>> {
        let statement = self.statement(LIVE, [org.into()]);
        Ok(NamedStep::find_by_statement(statement).all(&self.connection).await?)
    }
}
