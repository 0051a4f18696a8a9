//! Variables that workspaces share.

mod label_move;
pub(super) mod var_files;

use std::collections::BTreeSet;

pub use label_move::Model as LabelMove;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;
pub use var_files::Model as VarFiles;

use crate::{Db, OrgId, Result};

crate::ids::ids! {
    VariableSetId "set" Entity,
}

pub type VariableSet = Model;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "variable_sets")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: VariableSetId,
    pub org_id: OrgId,
    pub name: String,
    pub description: Option<String>,
    /// A workspace needs one of them.
    pub labels: crate::Json<BTreeSet<String>>,
    pub everywhere: bool,
    pub priority: i32,
    pub created_by: String,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn variable_sets(&self, org: &OrgId) -> Result<Vec<Model>> {
        let sets = Entity::find().filter(Column::OrgId.eq(org));
        Ok(sets.order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }
}
