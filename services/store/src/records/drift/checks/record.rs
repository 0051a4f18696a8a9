//! What a workspace's checks add up to, kept so that nothing has to read them all.

use std::collections::{BTreeSet, HashMap};

use interlock_rules::drift::checks::Past;
use interlock_rules::run::RunStatus;
use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, QuerySelect, QueryTrait};

use super::Check;
use crate::{Db, Json, OrgId, Result, RunId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "check_records")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
    /// The newest that has an outcome. The other columns are those of [`Past`].
    pub last_check: Option<RunId>,
    pub queued_at: DateTimeUtc,
    pub checked_at: Option<DateTimeUtc>,
    pub in_sync_since: Option<DateTimeUtc>,
    pub setbacks: i32,
    pub typical_millis: Option<i64>,
}

/// The little that schedules and lists need of a workspace.
#[derive(FromQueryResult)]
pub struct Subject {
    pub id: WorkspaceId,
    pub name: String,
    pub labels: Json<BTreeSet<String>>,
    pub accepted_run: Option<RunId>,
    pub fence: i64,
    /// That of the run that holds its lease.
    pub holder_status: Option<Word<RunStatus>>,
}

const SUBJECTS: &str = "
    SELECT w.id, w.name, w.labels, w.accepted_run, w.fence, r.status AS holder_status
    FROM workspaces w
    LEFT JOIN leases l ON l.workspace_id = w.id
    LEFT JOIN runs r ON r.id = l.run_id
    WHERE w.org_id = $1 AND w.live_name IS NOT NULL";

/// A workspace with what its checks found.
pub struct Checked {
    pub workspace: Subject,
    pub past: Option<Past>,
    pub last_check: Option<Check>,
}

impl Model {
    pub fn new(workspace_id: WorkspaceId, org_id: OrgId, last_check: Option<RunId>, past: Past) -> Model {
        let Past { queued_at, checked_at, in_sync_since, setbacks, typical_millis, failure: _ } = past;
        Model { workspace_id, org_id, last_check, queued_at, checked_at, in_sync_since, setbacks, typical_millis }
    }

    pub fn past(&self, last_check: Option<&Check>) -> Past {
        let Model { queued_at, checked_at, in_sync_since, setbacks, typical_millis, .. } = *self;
        let failure = last_check.and_then(|check| Some((check.ended_at?, *check.cause?)));
        Past { queued_at, checked_at, in_sync_since, failure, setbacks, typical_millis }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn check_record(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    /// All of an organization's workspaces by name, or `only` one, in three queries.
    pub async fn checked_workspaces(&self, org: &OrgId, only: Option<&WorkspaceId>) -> Result<Vec<Checked>> {
        let (mut records, mut values) = (Entity::find().filter(Column::OrgId.eq(org)), vec![Value::from(org)]);
        let mut rest = "ORDER BY w.live_name";
        if let Some(workspace) = only {
            (records, rest) = (records.filter(Column::WorkspaceId.eq(workspace)), "AND w.id = $2");
            values.push(workspace.into());
        }
        let statement = self.statement(format!("{SUBJECTS} {rest}"), values);
        let subjects = Subject::find_by_statement(statement).all(&self.connection).await?;
        let last_ids = records.clone().select_only().column(Column::LastCheck).into_query();
        let checks = super::Entity::find().filter(super::Column::RunId.in_subquery(last_ids));
        let checks = checks.all(&self.connection).await?.into_iter();
        let mut checks: HashMap<_, _> = checks.map(|check| (check.workspace_id.clone(), check)).collect();
        let records = records.all(&self.connection).await?;
        let records: HashMap<_, _> = records.iter().map(|record| (&record.workspace_id, record)).collect();
        let checked = |workspace: Subject| {
            let last_check = checks.remove(&workspace.id);
            let past = records.get(&workspace.id).map(|record| record.past(last_check.as_ref()));
            Checked { workspace, past, last_check }
        };
        Ok(subjects.into_iter().map(checked).collect())
    }
}
