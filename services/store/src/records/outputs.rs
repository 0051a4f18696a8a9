//! Lets one workspace, the reader, read another's outputs.

use sea_orm::FromQueryResult;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, RunId, StateId, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "output_shares")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub reader_id: WorkspaceId,
    pub org_id: OrgId,
    pub queues_plans: bool,
    /// The state whose outputs were last compared, and their digest.
    pub seen_state: StateId,
    pub seen_outputs: String,
    pub shared_by: String,
    pub last_read_by: Option<RunId>,
    pub last_read_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

/// A share ends with either of its workspaces.
const LIVE: &str = "SELECT s.* FROM output_shares s
    JOIN workspaces w ON w.id = s.workspace_id AND w.live_name IS NOT NULL
    JOIN workspaces r ON r.id = s.reader_id AND r.live_name IS NOT NULL";

impl Db<'_> {
    pub async fn share(&self, workspace: &WorkspaceId, reader: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((workspace.clone(), reader.clone())).one(&self.connection).await?)
    }

    pub async fn reads_outputs(&self, reader: &WorkspaceId) -> Result<bool> {
        Ok(Entity::find().filter(Column::ReaderId.eq(reader)).one(&self.connection).await?.is_some())
    }

    pub async fn shares(&self, org: &OrgId) -> Result<Vec<Model>> {
        self.live_shares("s.org_id = $1 ORDER BY w.name, r.name", vec![org.into()]).await
    }

    /// Of every organization: those that queue plans, and whose state has moved and come to rest.
    pub async fn shares_to_compare(&self) -> Result<Vec<Model>> {
        let at_rest = "s.queues_plans AND s.seen_state <> w.state_id AND w.id NOT IN (SELECT workspace_id FROM leases)
            AND w.id NOT IN (SELECT workspace_id FROM unconfirmed_states)";
        self.live_shares(at_rest, Vec::new()).await
    }

    async fn live_shares(&self, condition: &str, values: Vec<Value>) -> Result<Vec<Model>> {
        let sql = format!("{LIVE} WHERE {condition}");
        let statement = self.statement(sql, values);
        Ok(Model::find_by_statement(statement).all(&self.connection).await?)
    }
}
