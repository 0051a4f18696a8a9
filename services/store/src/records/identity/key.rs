//! The installation's keys for signing jobs' tokens.

use interlock_rules::identity::KeyStatus;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Result, Word};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "identity_keys")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub status: Word<KeyStatus>,
    /// Both in Base64, as a key set has them.
    pub modulus: String,
    pub exponent: String,
    /// PKCS #1, sealed. Null once the key has stopped signing.
    pub private_key: Option<Vec<u8>>,
    pub created_at: DateTimeUtc,
    pub published_until: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Newest first.
    pub async fn identity_keys(&self) -> Result<Vec<Model>> {
        let keys = Entity::find().order_by_desc(Column::CreatedAt).order_by_desc(Column::Status);
        Ok(keys.all(&self.connection).await?)
    }
}
