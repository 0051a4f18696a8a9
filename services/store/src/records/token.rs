//! Tokens in force. A JWT works only while its record exists, so deleting the record revokes it.

use interlock_rules::access::Role;
use interlock_rules::sign_on::freshness::Proof;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Db, Json, OrgId, Result, TokenId, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tokens")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: TokenId,
    pub kind: Word<TokenKind>,
    pub name: String,
    /// Its owner, or for a service token the person who made it.
    pub person: String,
    /// The only organization that it opens: that of a service token, or the one whose provider vouched for the person.
    pub org_id: Option<OrgId>,
    /// Only a service token has one.
    pub role: Option<Word<Role>>,
    pub created_at: DateTimeUtc,
    pub expires_at: Option<DateTimeUtc>,
    pub proof: Option<Json<Proof>>,
    /// Organizations that have removed its owner. It never opens them again.
    pub closed_to: Json<Vec<OrgId>>,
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
            .filter(Column::Kind.ne(Word(TokenKind::Service)))
            .order_by_desc(Column::CreatedAt)
            .all(&self.connection)
            .await?)
    }

    pub async fn service_tokens(&self, org: &OrgId) -> Result<Vec<Model>> {
        let of_org = Entity::find().filter(Column::OrgId.eq(org)).filter(Column::Kind.eq(Word(TokenKind::Service)));
        Ok(of_org.order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }

    /// The sign-ins that came through the organization's provider.
    pub async fn provider_tokens(&self, org: &OrgId) -> Result<Vec<Model>> {
        let of_org = Entity::find().filter(Column::OrgId.eq(org));
        Ok(of_org.filter(Column::Kind.ne(Word(TokenKind::Service))).all(&self.connection).await?)
    }
}
