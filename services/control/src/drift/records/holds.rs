//! Placing and ending holds: "this is an incident fix, keep it".

use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_protocol::api::Reason;
use interlock_protocol::api::drift::records::{self as api, DriftStep, HoldQuery, NewDriftHold, PlacedHold};
use interlock_review::{Memory, hold_covers};
use interlock_rules::access::Permission;
use interlock_rules::drift::records::{LONGEST_HOLD, to_release};
use interlock_rules::freeze::Span;
use interlock_rules::names;
use interlock_rules::run::{RunEvent, RunStatus};
use interlock_rules::wording::when;
use interlock_store::clock;
use interlock_store::drift::records::{DriftHold, DriftHoldId};
use interlock_store::uses::Feature;
use interlock_store::{Db, Workspace};
use serde_json::json;

use super::held::placed_since;
use crate::external::readable;
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result, page_of};

const EXPIRE_EVERY: Duration = Duration::from_secs(2);

impl Control {
    pub async fn drift_holds(&self, actor: &Actor, query: &HoldQuery) -> Result<Vec<api::DriftHold>> {
        let (db, org, now) = (&self.store.read(), &actor.org.id, clock::now());
        let mut workspaces = match &query.workspace {
            Some(name) => vec![actor.workspace(db, name, Permission::Read).await?],
            None => db.workspaces(org).await?,
        };
        workspaces.retain(|workspace| actor.sees(&workspace.id));
        let first = |most| async move {
            if query.all { db.drift_holds(org, most).await } else { db.drift_holds_in_force(org, now).await }
        };
        let place = |hold: &DriftHold| workspaces.iter().find(|workspace| workspace.id == hold.workspace_id);
        let holds = page_of(query.skip, query.limit, first, |hold| place(hold).is_some()).await?;
        Ok(holds.iter().filter_map(|hold| Some(hold_view(actor, place(hold)?, hold, now))).collect())
    }

    /// It runs no engine and fetches nothing, so that it is in force at once.
    pub async fn drift_hold(&self, actor: &Actor, name: &str, new: NewDriftHold) -> Result<PlacedHold> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, name, Permission::Operate).await?;
        let (address, reason) = (new.address.trim().to_owned(), names::reason(&new.reason)?);
        names::check_address(&address)?;
        let until = Span::new(None, new.until, LONGEST_HOLD, clock::now())?.until;
        self.require_object(&db, &workspace, &address).await?;

        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, name, Permission::Operate).await?;
        let hold = DriftHold {
            id: DriftHoldId::generate(),
            org_id: workspace.org_id.clone(),
            workspace_id: workspace.id.clone(),
            address,
            reason,
            placed_by: actor.name().to_owned(),
            responsible: actor.responsible().to_owned(),
            until,
            released_by: None,
            ended_at: None,
            created_at: work.now,
        };
        work.insert(&hold).await?;
        let note = format!("Until {}: {}", when(until), hold.reason);
        work.note_hold(&workspace, &hold, DriftStep::Held, Some(note)).await?;
        // A plan from before the hold may be from before the outside change too, and cannot know what it undoes.
        let mut open = work.open_run(&workspace.id).await?.filter(|open| *open.status != RunStatus::Queued);
        if let Some(open) = &mut open {
            let why = placed_since(&hold, &open.id);
            work.end(&workspace, open, RunEvent::GoStale, Some(why)).await?;
        }
        let placed = PlacedHold {
            hold: hold_view(actor, &workspace, &hold, work.now),
            stale_run: open.map(|run| run.id.to_string()),
            applying_run: work.lease(&workspace.id).await?.map(|lease| lease.run_id.to_string()),
        };
        work.commit().await?;
        Ok(placed)
    }

    /// One person is enough, since a plan that reverts the change still needs its signature.
    pub async fn drift_release(&self, actor: &Actor, id: &str, reason: Reason) -> Result<api::DriftHold> {
        let mut work = self.work(actor).await?;
        let hold = work.find(&DriftHoldId::given(id)).await?;
        let hold = hold.filter(|hold| actor.sees_record(&hold.org_id, &hold.workspace_id));
        let hold = hold.ok_or_else(|| Error::no_such("hold", id, "drift holds"))?;
        actor.standing(Some(&hold.workspace_id)).check(to_release(is_own(actor, &hold)))?;
        if !hold.is_in_force(work.now) {
            return Err(Error::Conflict("This hold is over, so there is nothing to release.".to_owned()));
        }
        let reason = names::optional_text(reason.reason.as_deref())?;
        if reason.is_none() && !is_own(actor, &hold) {
            return Err(names::FormError::NoReason.into());
        }
        let workspace = work.get(&hold.workspace_id).await?;
        let hold = DriftHold { released_by: Some(actor.name().to_owned()), ended_at: Some(work.now), ..hold };
        work.update(&hold).await?;
        work.note_hold(&workspace, &hold, DriftStep::Released, reason).await?;
        let view = hold_view(actor, &workspace, &hold, work.now);
        work.commit().await?;
        Ok(view)
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_drift(&self) {
        loop {
            tokio::time::sleep(EXPIRE_EVERY).await;
            self.until_used(Feature::DriftHolds).await;
            if let Err(error) = self.record_expired_holds().await {
                error.log("cannot record the holds that ran out");
            }
        }
    }

    async fn record_expired_holds(&self) -> Result<()> {
        for seen in self.store.read().drift_holds_expired_by(clock::now()).await? {
            let mut work = self.system_work(&seen.org_id, "sweep").await?;
            let (hold, workspace) = (work.get(&seen.id).await?, work.get(&seen.workspace_id).await?);
            if hold.ended_at.is_none() && hold.until == seen.until {
                let hold = DriftHold { ended_at: Some(work.now), ..hold };
                work.update(&hold).await?;
                work.note_hold(&workspace, &hold, DriftStep::HoldExpired, None).await?;
                work.commit().await?;
            }
        }
        Ok(())
    }

    /// A mistyped address would hold nothing, while everyone believes that it does.
    async fn require_object(&self, db: &Db<'_>, workspace: &Workspace, address: &str) -> Result<()> {
        let state = readable(&self.store.vault(&workspace.org_id).await?, &db.get(&workspace.state_id).await?).await?;
        let is_covered = |object: &str| hold_covers(address, object);
        if state.is_none_or(|state| state.objects.iter().any(|object| is_covered(&object.address)))
            || db.open_drift_records(&workspace.id).await?.iter().any(|record| is_covered(&record.address))
        {
            return Ok(());
        }
        let accepted = db.get_optional(workspace.accepted_run.as_ref()).await?;
        let last_apply = db.get_optional(workspace.last_apply_run.as_ref()).await?;
        let memory = self.memory(db, accepted.as_ref(), last_apply.as_ref()).await?;
        if memory.iter().flat_map(Memory::vanished).any(is_covered) {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "{0} has no object at {address}, so nothing would be held. Give an object's address without an \
             attribute, or a module's. `interlock inventory find PATTERN` finds one.",
            workspace.name
        )))
    }
}

impl Work<'_> {
    /// One audit event, and an entry in the history of each record that the hold covers.
    async fn note_hold(
        &mut self,
        workspace: &Workspace,
        hold: &DriftHold,
        step: DriftStep,
        note: Option<String>,
    ) -> Result<()> {
        let mut records = self.open_drift_records(&workspace.id).await?;
        records.retain(|record| hold_covers(&hold.address, &record.address));
        for record in &mut records {
            if step == DriftStep::Held {
                self.claim(record).await?;
                self.update(record).await?;
            }
            self.note_step(record, step, note.clone(), None).await?;
        }
        let reason = if step == DriftStep::Released { note.as_ref() } else { Some(&hold.reason) };
        let details = json!({"hold": hold.id, "placed_by": hold.placed_by, "until": hold.until, "reason": reason});
        let event = Event::new(format!("drift.{step}"), details);
        self.record(event.in_workspace(workspace).about(Some(&hold.address))).await
    }
}

/// One sentence.
pub(super) fn terms(hold: &DriftHold) -> String {
    format!("{} put {} on hold until {}: \"{}\".", hold.placed_by, hold.address, when(hold.until), hold.reason)
}

fn is_own(actor: &Actor, hold: &DriftHold) -> bool {
    [&hold.placed_by, &hold.responsible].iter().any(|name| *name == actor.name())
}

pub(super) fn hold_view(actor: &Actor, workspace: &Workspace, hold: &DriftHold, now: DateTime<Utc>) -> api::DriftHold {
    let in_force = hold.is_in_force(now);
    api::DriftHold {
        id: hold.id.to_string(),
        workspace: workspace.name.clone(),
        address: hold.address.clone(),
        reason: hold.reason.clone(),
        placed_by: hold.placed_by.clone(),
        placed_at: hold.created_at,
        until: hold.until,
        in_force,
        released_by: hold.released_by.clone(),
        may_release: in_force && actor.standing(Some(&workspace.id)).allows(to_release(is_own(actor, hold))),
    }
}
