//! A forge account that is tied to a person. The primary key gives an account to one person at most.

use interlock_rules::merges::{Account, Tie, Ties};
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Db, OrgId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "forge_accounts")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: OrgId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub site: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub account_id: String,
    /// As it was when the account was last tied.
    pub login: String,
    /// The tie outlasts a removal, so that coming back does not shed it.
    pub person: String,
    pub tied_by: String,
    /// The person showed a token of the account.
    pub verified: bool,
    pub created_at: DateTimeUtc,
}

/// Gives an account to a person, or takes it from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TieChange {
    pub site: String,
    pub account: Account,
    pub from: Option<String>,
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Newest first.
    pub async fn forge_accounts(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }

    pub async fn forge_account(&self, org: &OrgId, site: &str, id: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((org.clone(), site.to_owned(), id.to_owned())).one(&self.connection).await?)
    }

    pub async fn ties(&self, org: &OrgId) -> Result<Ties> {
        let tie = |row: Model| Tie {
            site: row.site,
            account: Account { id: row.account_id, login: row.login },
            person: row.person,
        };
        Ok(Ties(self.forge_accounts(org).await?.into_iter().map(tie).collect()))
    }
}
