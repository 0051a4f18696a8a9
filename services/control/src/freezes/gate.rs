//! What freezes mean for a workspace, and for its approved run.

use chrono::{DateTime, Utc};
use interlock_protocol::api::{self, FreezeStatus, RunStatus};
use interlock_rules::wording::when;
use interlock_store::{Db, Freeze, Opening, OrgId, Run, Workspace};
use serde_json::json;

use super::view;
use crate::break_glass::Glasses;
use crate::runs::Placed;
use crate::work::{Event, Work};
use crate::{Actor, Result};

/// Those of an organization that are in force.
#[derive(Clone)]
pub(crate) struct Freezes {
    active: Vec<Freeze>,
    now: DateTime<Utc>,
}

/// The freezes that stand before an approved run.
pub(crate) struct Frost {
    freezes: Vec<Freeze>,
    /// The break-glass with which the run was approved, which lets it pass.
    passed_by: Option<Opening>,
}

/// The same for many runs.
pub(crate) struct Frosts {
    freezes: Vec<Freeze>,
    glasses: Glasses,
}

impl Freezes {
    pub async fn active(db: &Db<'_>, org: &OrgId, now: DateTime<Utc>) -> Result<Freezes> {
        let mut active = db.standing_freezes(org, now).await?;
        active.retain(|freeze| freeze.status(now) == FreezeStatus::Active);
        Ok(Freezes { active, now })
    }

    pub fn views(&self, actor: &Actor, workspace: &Workspace) -> Vec<api::Freeze> {
        let name = |freeze: &Freeze| freeze.workspace_id.is_some().then(|| workspace.name.clone());
        let reaching = self.active.iter().filter(|freeze| freeze.reaches(workspace));
        reaching.map(|freeze| view(actor, freeze, name(freeze), self.now)).collect()
    }
}

impl Frosts {
    pub async fn load(db: &Db<'_>, runs: &[Placed<'_>], now: DateTime<Utc>) -> Result<Frosts> {
        let approved = runs.iter().find(|(_, run)| approval(run).is_some());
        let freezes = match approved {
            Some((_, run)) => Freezes::active(db, &run.org_id, now).await?,
            None => Freezes { active: Vec::new(), now },
        };
        Frosts::under(db, freezes, runs).await
    }

    pub async fn under(db: &Db<'_>, Freezes { active, now }: Freezes, runs: &[Placed<'_>]) -> Result<Frosts> {
        let mut frozen = Vec::new();
        for &(workspace, run) in runs {
            if approval(run).is_some() && active.iter().any(|freeze| freeze.reaches(workspace)) {
                frozen.push(&workspace.id);
            }
        }
        Ok(Frosts { glasses: Glasses::load(db, frozen, now).await?, freezes: active })
    }

    /// Nothing stands before a run that is not approved, since plans go on.
    pub fn of(&self, workspace: &Workspace, run: &Run) -> Frost {
        let Some((person, at)) = approval(run) else { return Frost { freezes: Vec::new(), passed_by: None } };
        Frost {
            freezes: self.freezes.iter().filter(|freeze| freeze.reaches(workspace)).cloned().collect(),
            passed_by: self.glasses.of(&workspace.id).vouching(person, at, Some(at)).cloned(),
        }
    }
}

/// By whom and when, as long as the run has not started.
fn approval(run: &Run) -> Option<(&str, DateTime<Utc>)> {
    run.approved_by.as_deref().zip(run.approved_at).filter(|_| *run.status == RunStatus::Approved)
}

impl Frost {
    pub async fn load(db: &Db<'_>, workspace: &Workspace, run: &Run, now: DateTime<Utc>) -> Result<Frost> {
        Ok(Frosts::load(db, &[(workspace, run)], now).await?.of(workspace, run))
    }

    pub fn stops(&self) -> bool {
        !self.freezes.is_empty() && self.passed_by.is_none()
    }

    /// What the run waits for, and what becomes of it.
    pub fn explain(&self, run: &Run) -> Option<String> {
        let last = self.freezes.iter().max_by_key(|freeze| freeze.until).filter(|_| self.stops())?;
        let place = last.label.as_ref().map_or("The workspace".to_owned(), |label| format!("The label {label}"));
        let afterwards = match run.expires_at.filter(|at| *at <= last.until) {
            Some(at) => format!("This plan goes stale before that, at {}, unless the freeze is lifted.", when(at)),
            None => "This run applies when no freeze is left, unless its plan has gone stale.".to_owned(),
        };
        Some(format!(
            "{place} is frozen until {}. {afterwards} {} set the freeze {}: {}",
            when(last.until),
            last.set_by,
            last.id,
            last.reason
        ))
    }
}

impl Work<'_> {
    /// Call as the apply starts.
    pub(crate) async fn note_passed_freezes(&mut self, workspace: &Workspace, run: &Run, frost: Frost) -> Result<()> {
        let Some(opening) = frost.passed_by else { return Ok(()) };
        let what = format!("Run #{} applied during a freeze", run.number);
        self.note_glass_use(&opening.id, what, Some(&run.id), None).await?;
        let freezes: Vec<_> = frost.freezes.iter().map(|freeze| &freeze.id).collect();
        let details =
            json!({"freezes": freezes, "break_glass": opening.id, "name": opening.person, "reason": opening.reason});
        self.record(Event::new("freeze.passed", details).of_run(workspace, run)).await
    }
}
