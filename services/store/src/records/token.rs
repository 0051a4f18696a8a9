//! Tokens in force. A JWT works only while its record exists, so deleting the record revokes it.

use interlock_rules::access::Role;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Db, OrgId, Result, TokenId, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tokens")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TokenId,
    pub kind: Word<TokenKind>,
    pub name: String,
    /// Its owner, or for a service token the person who made it.
    pub person: String,
    /// Only a service token has an organization and a role.
    pub org_id: Option<OrgId>,
    pub role: Option<Word<Role>>,
    pub created_at: DateTimeUtc,
    pub expires_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    Personal,
    Browser,
    Service,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn own_tokens(&self, person: &str) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::Person.eq(person))
            .filter(Column::OrgId.is_null())
            .order_by_desc(Column::CreatedAt)
            .all(&self.connection)
            .await?)
    }

    pub async fn service_tokens(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }
}
