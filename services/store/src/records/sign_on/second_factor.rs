//! A person's authenticator app, and their recovery codes.

use sea_orm::entity::prelude::*;

use crate::{Db, Json, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "second_factors")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub person: String,
    /// Sealed.
    pub secret: Vec<u8>,
    /// False until a first code has shown that the app holds the secret.
    pub is_on: bool,
    /// The time step of the last code that was used. No code up to it works again.
    pub last_step: i64,
    /// Of the codes that are still unused.
    pub recovery_digests: Json<Vec<String>>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn second_factor(&self, person: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(person).one(&self.connection).await?)
    }
}
