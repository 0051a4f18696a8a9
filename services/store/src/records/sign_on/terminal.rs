//! A terminal that waits to be let in from a browser.

use sea_orm::entity::prelude::*;

use crate::{Db, Result, TokenId, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "terminal_logins")]
pub struct Model {
    /// What the person types. It fetches no token.
    #[sea_orm(primary_key, auto_increment = false)]
    pub code: String,
    /// Of what only the terminal knows.
    pub secret_digest: String,
    pub address: String,
    /// The browser's sign-in.
    pub confirmed_by: Option<TokenId>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn terminal_login(&self, code: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(code).one(&self.connection).await?)
    }

    pub async fn terminal_login_with_secret(&self, digest: &str) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::SecretDigest.eq(digest)).one(&self.connection).await?)
    }
}

impl Tx<'_> {
    pub async fn forget_terminal_logins(&mut self, begun_before: DateTimeUtc) -> Result<()> {
        Entity::delete_many().filter(Column::CreatedAt.lt(begun_before)).exec(&self.connection).await?;
        Ok(())
    }
}
