//! Credentials for private registries and modules.

use interlock_protocol::api::engines::CredentialKind;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, Result, Word};

crate::ids::ids! { CredentialId "cred" Entity, }

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "source_credentials")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: CredentialId,
    pub org_id: OrgId,
    pub kind: Word<CredentialKind>,
    pub host: String,
    /// Sealed.
    pub secret: Vec<u8>,
    pub host_keys: Json<Vec<String>>,
    pub updated_by: String,
    pub updated_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Newest first.
    pub async fn source_credentials(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::UpdatedAt).all(&self.connection).await?)
    }
}
