//! What notifications ask of the audit log and of runs.

use interlock_rules::run::{RunKind, RunStatus};
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::records::{audit_event, risk, run};
use crate::{AuditRow, Db, OrgId, Result, Run, RunId, RunRisk, Word};

impl Db<'_> {
    /// In a stretch of the log, oldest first.
    pub async fn audit_rows_of_kinds(
        &self,
        org: &OrgId,
        kinds: &[&str],
        first: i64,
        last: i64,
    ) -> Result<Vec<AuditRow>> {
        use audit_event::{Column, Entity};
        let stretch = Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Seq.between(first, last));
        let wanted = stretch.filter(Column::Kind.is_in(kinds.iter().copied()));
        Ok(wanted.order_by_asc(Column::Seq).all(&self.connection).await?)
    }

    pub async fn audit_row(&self, org: &OrgId, seq: i64) -> Result<Option<AuditRow>> {
        Ok(audit_event::Entity::find_by_id((org.clone(), seq)).one(&self.connection).await?)
    }

    pub async fn apply_has_started(&self, org: &OrgId, run: &RunId) -> Result<bool> {
        use audit_event::{Column, Entity};
        let of_run = Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Run.eq(run.as_str()));
        Ok(of_run.filter(Column::Kind.eq("run.apply_started")).one(&self.connection).await?.is_some())
    }

    /// Of one commit, or with `None` of any.
    pub async fn runs_under_way(
        &self,
        org: &OrgId,
        commit: Option<&str>,
        kinds: &[RunKind],
        statuses: &[RunStatus],
    ) -> Result<Vec<Run>> {
        use run::{Column, Entity};
        let mut runs = Entity::find()
            .filter(Column::OrgId.eq(org))
            .filter(Column::Kind.is_in(kinds.iter().copied().map(Word)))
            .filter(Column::Status.is_in(statuses.iter().copied().map(Word)));
        if let Some(commit) = commit {
            runs = runs.filter(Column::CommitId.eq(commit));
        }
        Ok(runs.all(&self.connection).await?)
    }

    pub async fn risk_of_run(&self, run: &RunId) -> Result<Option<RunRisk>> {
        Ok(risk::Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }
}
