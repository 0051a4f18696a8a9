//! The last edit of Interlock's comment on a pull request.

use sea_orm::entity::prelude::*;

use super::ForgeId;
use crate::{Db, OrgId, Result, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "forge_comments")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub connection_id: ForgeId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    pub org_id: OrgId,
    /// Of the text. Null from the start of an edit until the forge has confirmed it.
    pub digest: Option<String>,
    pub head_commit: String,
    /// How many edits in a row showed runs that were under way.
    pub interim_edits: i32,
    pub edited_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn sent_comment(&self, connection: &ForgeId, number: i64) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((connection.clone(), number)).one(&self.connection).await?)
    }

    pub async fn unconfirmed_comments(&self, connection: &ForgeId) -> Result<Vec<Model>> {
        let comments = Entity::find().filter(Column::ConnectionId.eq(connection));
        Ok(comments.filter(Column::Digest.is_null()).all(&self.connection).await?)
    }
}

impl Tx<'_> {
    pub async fn save_sent_comment(&mut self, comment: &Model) -> Result<()> {
        match self.sent_comment(&comment.connection_id, comment.number).await? {
            Some(_) => self.update(comment).await,
            None => self.insert(comment).await,
        }
    }
}
