//! What an organization may use. Without a record, it has no limits.

use interlock_rules::pools::{Quota, Shortage, Urgency, Usage};
use sea_orm::FromQueryResult;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "quotas")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    pub jobs: Option<i64>,
    pub bytes: Option<i64>,
    /// As last measured. It is kept up only while `bytes` is set.
    pub stored_bytes: i64,
}

/// An organization's quota, with what is used of it.
#[derive(Debug, Default, FromQueryResult)]
pub struct Allowance {
    jobs: Option<i64>,
    bytes: Option<i64>,
    stored_bytes: Option<i64>,
    running_jobs: i64,
}

/// The columns of an [`Allowance`], from the quota `q`. Jobs are counted only against a limit.
pub(super) const ALLOWANCE: &str = "q.jobs, q.bytes, q.stored_bytes, CASE WHEN q.jobs IS NULL THEN 0 ELSE (
    SELECT COUNT(*) FROM jobs j WHERE j.status = 'active' AND j.org_id = q.org_id
) END AS running_jobs";

impl Model {
    pub fn quota(&self) -> Quota {
        quota(self.jobs, self.bytes)
    }
}

impl Allowance {
    pub fn admit(&self, urgency: Urgency) -> Result<(), Shortage> {
        let jobs = self.running_jobs.try_into().unwrap_or(u32::MAX);
        quota(self.jobs, self.bytes)
            .admit(Usage { jobs, bytes: self.stored_bytes.unwrap_or(0).cast_unsigned() }, urgency)
    }
}

fn quota(jobs: Option<i64>, bytes: Option<i64>) -> Quota {
    Quota { jobs: jobs.and_then(|jobs| jobs.try_into().ok()), bytes: bytes.map(i64::cast_unsigned) }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn quota(&self, org: &OrgId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(org.clone()).one(&self.connection).await?)
    }

    pub async fn allowance(&self, org: &OrgId) -> Result<Allowance> {
        let sql = format!("SELECT {ALLOWANCE} FROM quotas q WHERE q.org_id = $1");
        let statement = self.statement(sql, [org.into()]);
        Ok(Allowance::find_by_statement(statement).one(&self.connection).await?.unwrap_or_default())
    }

    pub async fn quotas(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().all(&self.connection).await?)
    }
}
