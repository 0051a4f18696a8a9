//! A browser's visit to a provider, from when it leaves until it is back.

use sea_orm::entity::prelude::*;

use crate::{OrgId, Result, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sign_in_flows")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub state_digest: String,
    pub org_id: OrgId,
    pub sealed: Vec<u8>,
    pub expires_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Tx<'_> {
    /// A flow can be taken once.
    pub async fn take_sign_in_flow(&mut self, state_digest: &str, now: DateTimeUtc) -> Result<Option<Model>> {
        let flow = Entity::find_by_id(state_digest).one(&self.connection).await?;
        Entity::delete_by_id(state_digest).exec(&self.connection).await?;
        Ok(flow.filter(|flow| now < flow.expires_at))
    }

    pub async fn forget_sign_in_flows(&mut self, expired_by: DateTimeUtc) -> Result<()> {
        Entity::delete_many().filter(Column::ExpiresAt.lt(expired_by)).exec(&self.connection).await?;
        Ok(())
    }
}
