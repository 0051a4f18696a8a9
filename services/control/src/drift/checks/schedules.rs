//! Schedules of workspaces and labels.

use std::collections::HashMap;

use interlock_protocol::api::Done;
use interlock_protocol::api::drift::checks::{self as api, NewCheckSchedule};
use interlock_rules::access::Permission;
use interlock_rules::drift::checks::{Schedule, ScheduleError, Timetable};
use interlock_rules::names;
use interlock_store::drift::checks::record::Subject;
use interlock_store::drift::checks::{CheckSchedule, CheckScheduleId};
use interlock_store::{Db, OrgId, WorkspaceId};
use serde_json::{Value, json};

use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

/// What a schedule is for, by name.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Workspace(&'a str),
    Label(&'a str),
}

/// By cron expression and time zone, since parsing one takes longer than using it.
pub(super) type Parsed = HashMap<(String, String), Schedule>;

/// Those of one organization.
pub(super) struct Schedules {
    of_workspaces: HashMap<WorkspaceId, (CheckSchedule, Schedule)>,
    of_labels: HashMap<String, (CheckSchedule, Schedule)>,
}

/// A scope that the actor may change, and its schedule.
struct Slot {
    workspace: Option<WorkspaceId>,
    label: Option<String>,
    held: Option<CheckSchedule>,
}

impl Control {
    /// Newest first.
    pub async fn drift_schedules(&self, actor: &Actor) -> Result<Vec<api::CheckSchedule>> {
        let db = self.store.read();
        let schedules = Schedules::load(&db, &actor.org.id, &mut Parsed::default()).await?;
        let mut seen = db.workspaces(&actor.org.id).await?;
        seen.retain(|workspace| actor.sees(&workspace.id));
        let own = seen.iter().filter_map(|one| Some(view(actor, schedules.of_workspaces.get(&one.id)?, &one.name)));
        let is_seen = |label| actor.allows(Permission::Read) || seen.iter().any(|one| one.labels.contains(label));
        let of_labels = schedules.of_labels.iter().filter(|(label, _)| is_seen(*label));
        let mut views: Vec<_> = own.chain(of_labels.map(|(_, schedule)| view(actor, schedule, ""))).collect();
        views.sort_by_key(|schedule| std::cmp::Reverse(schedule.set_at));
        Ok(views)
    }

    /// Replaces the one that the scope has.
    pub async fn drift_schedule_set(
        &self,
        actor: &Actor,
        scope: Scope<'_>,
        new: NewCheckSchedule,
    ) -> Result<api::CheckSchedule> {
        let parsed = Schedule::parse(&new.cron, new.time_zone.as_deref().unwrap_or("UTC"));
        let mut work = self.work(actor).await?;
        let Slot { workspace, label, held } = work.schedule_slot(actor, scope).await?;
        let parsed = parsed?;
        if let Some(label) = &label
            && !work.workspaces(&actor.org.id).await?.iter().any(|workspace| workspace.labels.contains(label))
        {
            return Err(Error::Conflict(format!(
                "No workspace carries the label {label}, so nothing would be checked. `interlock policy list` shows the labels."
            )));
        }
        let schedule = work.put_schedule(Slot { workspace, label, held }, parsed.cron(), parsed.zone()).await?;
        work.commit().await?;
        let (Scope::Workspace(name) | Scope::Label(name)) = scope;
        Ok(view(actor, &(schedule, parsed), name))
    }

    pub async fn drift_schedule_remove(&self, actor: &Actor, scope: Scope<'_>) -> Result<Done> {
        let mut work = self.work(actor).await?;
        let place = match scope {
            Scope::Workspace(name) => name.to_owned(),
            Scope::Label(label) => format!("the label {label}"),
        };
        let schedule = work.schedule_slot(actor, scope).await?.held.ok_or_else(|| {
            Error::NotFound(format!(
                "There is no schedule for {place} itself. `interlock drift schedule list` shows those there are."
            ))
        })?;
        work.drop_schedule(&schedule).await?;
        work.commit().await?;
        Ok(Done { message: format!("Removed the schedule of {place}.") })
    }
}

impl Work<'_> {
    /// Replaces `held`, the workspace's own schedule, with a checked cron expression and time zone, or with none.
    pub(crate) async fn set_own_schedule(
        &mut self,
        workspace: &WorkspaceId,
        held: Option<CheckSchedule>,
        wanted: Option<&(String, String)>,
    ) -> Result<()> {
        match (wanted, held) {
            (Some((cron, zone)), held) => {
                let slot = Slot { workspace: Some(workspace.clone()), label: None, held };
                self.put_schedule(slot, cron, zone).await.map(drop)
            }
            (None, Some(held)) => self.drop_schedule(&held).await,
            (None, None) => Ok(()),
        }
    }

    async fn put_schedule(&mut self, slot: Slot, cron: &str, zone: &str) -> Result<CheckSchedule> {
        let Slot { workspace, label, held } = slot;
        let schedule = CheckSchedule {
            id: held.as_ref().map_or_else(CheckScheduleId::generate, |held| held.id.clone()),
            org_id: self.org.id.clone(),
            workspace_id: workspace,
            label,
            cron: cron.to_owned(),
            time_zone: zone.to_owned(),
            set_by: self.actor.clone(),
            set_at: self.now,
            since: held.as_ref().map_or(self.now, |held| held.since),
        };
        match held {
            Some(_) => self.update(&schedule).await?,
            None => self.insert(&schedule).await?,
        }
        let details = json!({"label": schedule.label, "before": held.as_ref().map(said), "after": said(&schedule)});
        self.record_in(schedule.workspace_id.as_ref(), Event::new("drift.schedule_set", details)).await?;
        Ok(schedule)
    }

    async fn drop_schedule(&mut self, schedule: &CheckSchedule) -> Result<()> {
        self.delete(schedule).await?;
        let details = json!({"label": schedule.label, "before": said(schedule), "after": null});
        self.record_in(schedule.workspace_id.as_ref(), Event::new("drift.schedule_removed", details)).await
    }

    async fn schedule_slot(&self, actor: &Actor, scope: Scope<'_>) -> Result<Slot> {
        let (workspace, label) = match scope {
            Scope::Workspace(name) => (Some(actor.workspace(self, name, Permission::Administer).await?.id), None),
            Scope::Label(label) => {
                actor.require(Permission::Administer)?;
                (None, Some(names::label(label)?))
            }
        };
        let mut all = self.check_schedules(&actor.org.id).await?.into_iter();
        let held = all.find(|schedule| schedule.workspace_id == workspace && schedule.label == label);
        Ok(Slot { workspace, label, held })
    }
}

impl Schedules {
    pub async fn load(db: &Db<'_>, org: &OrgId, parsed: &mut Parsed) -> Result<Schedules> {
        let mut schedules = Schedules { of_workspaces: HashMap::new(), of_labels: HashMap::new() };
        for stored in db.check_schedules(org).await? {
            let key = (stored.cron.clone(), stored.time_zone.clone());
            let schedule = match parsed.get(&key) {
                Some(schedule) => schedule.clone(),
                None => parsed.entry(key).or_insert(Schedule::parse(&stored.cron, &stored.time_zone)?).clone(),
            };
            match (stored.workspace_id.clone(), stored.label.clone().unwrap_or_default()) {
                (Some(workspace), _) => schedules.of_workspaces.insert(workspace, (stored, schedule)),
                (None, label) => schedules.of_labels.insert(label, (stored, schedule)),
            };
        }
        Ok(schedules)
    }

    /// The workspace's own, or else those of its labels.
    pub fn reaching(&self, workspace: &Subject) -> Vec<&(CheckSchedule, Schedule)> {
        match self.of_workspaces.get(&workspace.id) {
            Some(own) => vec![own],
            None => workspace.labels.iter().filter_map(|label| self.of_labels.get(label)).collect(),
        }
    }

    pub fn timetables(&self, workspace: &Subject) -> Vec<Timetable<'_>> {
        let reaching = self.reaching(workspace).into_iter();
        reaching.map(|(stored, schedule)| Timetable { schedule, since: stored.since }).collect()
    }
}

/// `workspace` is used only if the schedule is that workspace's own.
pub(super) fn view(actor: &Actor, (stored, parsed): &(CheckSchedule, Schedule), workspace: &str) -> api::CheckSchedule {
    api::CheckSchedule {
        workspace: stored.workspace_id.is_some().then(|| workspace.to_owned()),
        label: stored.label.clone(),
        cron: stored.cron.clone(),
        time_zone: stored.time_zone.clone(),
        in_words: parsed.in_words(),
        set_by: stored.set_by.clone(),
        set_at: stored.set_at,
        may_change: actor.standing(stored.workspace_id.as_ref()).allows(Permission::Administer),
    }
}

fn said(schedule: &CheckSchedule) -> Value {
    json!({"cron": schedule.cron, "time_zone": schedule.time_zone})
}

impl From<ScheduleError> for Error {
    fn from(error: ScheduleError) -> Error {
        Error::Invalid(error.to_string())
    }
}
