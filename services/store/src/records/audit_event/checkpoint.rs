//! The checkpoints that were signed as time went by. Triggers refuse updates and deletes.

use interlock_protocol::audit_chain::Checkpoint;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect, QueryTrait};

use crate::{Db, Json, Org, OrgId, Result, Tx, org};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_checkpoints")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub seq: i64,
    pub body: Json<Checkpoint>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Tx<'_> {
    pub async fn keep_checkpoint(&mut self, org: &OrgId, checkpoint: Checkpoint) -> Result<()> {
        self.insert(&Model { org_id: org.clone(), seq: checkpoint.seq, body: Json(checkpoint) }).await
    }
}

impl Db<'_> {
    /// Those whose log has grown since its newest checkpoint. The installation is one of them.
    pub async fn orgs_due_for_checkpoint(&self) -> Result<Vec<Org>> {
        let has_grown = "COALESCE((SELECT MAX(e.seq) FROM audit_events e WHERE e.org_id = orgs.id), 0)
            > COALESCE((SELECT MAX(c.seq) FROM audit_checkpoints c WHERE c.org_id = orgs.id), -1)";
        Ok(org::Entity::find().filter(Expr::cust(has_grown)).all(&self.connection).await?)
    }

    /// Newest first.
    pub async fn audit_checkpoints(
        &self,
        org: &OrgId,
        first: i64,
        before: Option<i64>,
        limit: u64,
    ) -> Result<Vec<Checkpoint>> {
        let rows = Entity::find()
            .filter(Column::OrgId.eq(org))
            .filter(Column::Seq.gte(first))
            .apply_if(before, |rows, seq| rows.filter(Column::Seq.lt(seq)));
        let rows = rows.order_by_desc(Column::Seq).limit(limit).all(&self.connection).await?;
        Ok(rows.into_iter().map(|row| row.body.0).collect())
    }
}
