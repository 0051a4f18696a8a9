//! What an organization may use. Without a record, it has no limits.

use interlock_rules::pools::Quota;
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

impl Model {
    pub fn quota(&self) -> Quota {
        Quota { jobs: self.jobs.and_then(|jobs| jobs.try_into().ok()), bytes: self.bytes.map(i64::cast_unsigned) }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn quota(&self, org: &OrgId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(org.clone()).one(&self.connection).await?)
    }

    pub async fn quotas(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().all(&self.connection).await?)
    }
}
