//! The audit log. Triggers refuse updates and deletes; the columns beside `body` only serve searches.

use interlock_protocol::api::{AuditEvent, AuditQuery};
use interlock_protocol::audit_chain;
use sea_orm::entity::prelude::*;
use sea_orm::sea_query::LikeExpr;
use sea_orm::{Condition, QueryOrder, QuerySelect, QueryTrait};

use crate::{Db, OrgId, Result, Tx, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_events")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    pub kind: String,
    pub actor: String,
    pub workspace_id: Option<WorkspaceId>,
    pub workspace: Option<String>,
    pub run: Option<String>,
    pub address: Option<String>,
    pub resource_type: Option<String>,
    pub real_id: Option<String>,
    pub arn: Option<String>,
    pub hash: String,
    /// The event as it is exported.
    pub body: String,
}

impl Tx<'_> {
    /// Gives the event the next place in its organization's chain, and saves it.
    pub async fn append_event(
        &mut self,
        org: &OrgId,
        workspace_id: Option<WorkspaceId>,
        event: AuditEvent,
    ) -> Result<()> {
        let (seq, prev) = self.audit_head(org).await?;
        let event = audit_chain::seal(AuditEvent { seq: seq + 1, prev, ..event })?;
        let body = serde_json::to_string(&event)?;
        let AuditEvent { seq, kind, actor, workspace, run, address, resource_type, real_id, details, hash, .. } = event;
        let org_id = org.clone();
        let arn = details.get("arn").and_then(|arn| arn.as_str()).map(str::to_owned);
        self.insert(&Model {
            org_id,
            seq,
            kind,
            actor,
            workspace_id,
            workspace,
            run,
            address,
            resource_type,
            real_id,
            arn,
            hash,
            body,
        })
        .await
    }
}

/// Matches at least what the pattern matches: SQLite's `LIKE` ignores case.
fn like(pattern: &str) -> LikeExpr {
    let escaped = pattern.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(escaped.replace('*', "%").replace('?', "_")).escape('!')
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// The number and hash of the newest event.
    pub async fn audit_head(&self, org: &OrgId) -> Result<(i64, String)> {
        let newest = Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::Seq).select_only();
        let head = newest.columns([Column::Seq, Column::Hash]).into_tuple().one(&self.connection).await?;
        Ok(head.unwrap_or_else(|| (0, audit_chain::GENESIS.to_owned())))
    }

    /// Oldest first.
    pub async fn audit_range(&self, org: &OrgId, first: i64, last: i64) -> Result<Vec<Model>> {
        let range = Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Seq.between(first, last));
        Ok(range.order_by_asc(Column::Seq).all(&self.connection).await?)
    }

    /// Newest first. The caller checks the pattern again. With `within`, only the events of those workspaces.
    pub async fn audit_search(
        &self,
        org: &OrgId,
        within: Option<Vec<WorkspaceId>>,
        search: &AuditQuery,
        limit: u64,
    ) -> Result<Vec<Model>> {
        let query = Entity::find()
            .filter(Column::OrgId.eq(org))
            .apply_if(within, |query, ids| query.filter(Column::WorkspaceId.is_in(ids)))
            .apply_if(search.before, |query, seq| query.filter(Column::Seq.lt(seq)))
            .apply_if(search.workspace.as_deref(), |query, name| query.filter(Column::Workspace.eq(name)))
            .apply_if(search.run.as_deref(), |query, id| query.filter(Column::Run.eq(id)))
            .apply_if(search.actor.as_deref(), |query, name| query.filter(Column::Actor.eq(name)))
            .apply_if(search.kind.as_deref(), |query, kind| match kind.contains('.') {
                true => query.filter(Column::Kind.eq(kind)),
                false => query.filter(Column::Kind.like(like(&format!("{kind}.*")))),
            })
            .apply_if(search.pattern.as_deref(), |query, pattern| {
                let columns = [Column::Address, Column::ResourceType, Column::RealId, Column::Arn];
                query.filter(columns.iter().fold(Condition::any(), |any, column| any.add(column.like(like(pattern)))))
            });
        Ok(query.order_by_desc(Column::Seq).limit(limit).all(&self.connection).await?)
    }
}
