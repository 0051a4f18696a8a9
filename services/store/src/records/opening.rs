//! One time that someone opened break-glass.

use interlock_protocol::api::BreakGlassUse;
use interlock_rules::break_glass::Window;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::{Db, GrantId, Json, OpeningId, OrgId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "break_glass")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: OpeningId,
    pub org_id: OrgId,
    pub workspace_id: WorkspaceId,
    pub grant_id: GrantId,
    pub person: String,
    pub reason: String,
    pub opened_at: DateTimeUtc,
    /// Closing it brings this forward.
    pub until: DateTimeUtc,
    pub closed_by: Option<String>,
    pub cut_short: bool,
    pub uses: Json<Vec<BreakGlassUse>>,
    pub reviewed_by: Option<String>,
    pub review_note: Option<String>,
    pub reviewed_at: Option<DateTimeUtc>,
}

impl Model {
    pub fn window(&self) -> Window {
        Window { opened_at: self.opened_at, until: self.until, cut_short: self.cut_short }
    }

    pub fn is_open(&self, now: DateTimeUtc) -> bool {
        self.closed_by.is_none() && self.window().is_open(now)
    }
}

fn newest_first(org: &OrgId) -> Select<Entity> {
    Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::OpenedAt)
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn openings(&self, org: &OrgId, limit: u64) -> Result<Vec<Model>> {
        Ok(newest_first(org).limit(limit).all(&self.connection).await?)
    }

    /// The open ones are among these.
    pub async fn unreviewed_openings(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(newest_first(org).filter(Column::ReviewedAt.is_null()).all(&self.connection).await?)
    }
}
