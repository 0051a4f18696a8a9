//! Freezes: plans go on, and no apply starts.

mod gate;

use chrono::{DateTime, Utc};
pub(crate) use gate::{Freezes, Frost, Frosts};
use interlock_protocol::api::{self, AllQuery, Changed, NewFreeze, Reason};
use interlock_rules::access::Permission;
use interlock_rules::freeze::{LONGEST_FREEZE, Span, SpanError};
use interlock_rules::names;
use interlock_rules::wording::when;
use interlock_store::{Change, Freeze, FreezeId, Request, Signal, Workspace, clock};
use serde_json::{Value, json};

use crate::requests::{Proposal, done};
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result, page_of};

impl Control {
    pub async fn freezes(&self, actor: &Actor, query: &AllQuery) -> Result<Vec<api::Freeze>> {
        let (db, org, now) = (&self.store.read(), &actor.org.id, clock::now());
        let first = |most| async move {
            if query.all { db.freezes(org, most).await } else { db.standing_freezes(org, now).await }
        };
        let (workspaces, mut views) = (db.workspaces(org).await?, Vec::new());
        let is_shown = |freeze: &Freeze| {
            let lives = freeze.workspace_id.as_ref().is_none_or(|id| workspaces.iter().any(|live| live.id == *id));
            (query.all || lives) && is_visible(actor, freeze, &workspaces)
        };
        let freezes = page_of(query.skip, query.limit, first, is_shown).await?;
        let frozen = db.find_all(freezes.iter().flat_map(|freeze| &freeze.workspace_id).collect()).await?;
        for freeze in freezes {
            let workspace = frozen.get_optional(freeze.workspace_id.as_ref())?;
            views.push(view(actor, &freeze, workspace.map(|workspace| workspace.name.clone()), now));
        }
        Ok(views)
    }

    /// An apply that has started goes on.
    pub async fn freeze_create(&self, actor: &Actor, new: NewFreeze) -> Result<api::Freeze> {
        let mut work = self.work(actor).await?;
        let (workspace, label) = match (&new.workspace, &new.label) {
            (Some(name), None) => (Some(actor.workspace(&work, name, Permission::Restrain).await?), None),
            (None, Some(label)) => (None, Some(work.carried_label(actor, label).await?)),
            _ => return Err(Error::Invalid("A freeze covers a workspace or a label. Name one of them.".to_owned())),
        };
        let span = Span::new(new.from, new.until, LONGEST_FREEZE, work.now)?;
        let freeze = Freeze {
            id: FreezeId::generate(),
            org_id: actor.org.id.clone(),
            workspace_id: workspace.map(|workspace| workspace.id),
            label,
            reason: names::reason(&new.reason)?,
            set_by: actor.name().to_owned(),
            responsible: actor.responsible().to_owned(),
            starts_at: span.from,
            until: span.until,
            lifted_by: None,
            created_at: work.now,
        };
        work.insert(&freeze).await?;
        work.record_freeze("freeze.set", &freeze, json!({"reason": freeze.reason})).await?;
        let view = view(actor, &freeze, new.workspace, work.now);
        work.commit().await?;
        Ok(view)
    }

    /// Whoever set a freeze may take it back. To overrule them weakens a gate, and takes two people.
    pub async fn freeze_lift(&self, actor: &Actor, id: &str, reason: Reason) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let workspaces = work.workspaces(&actor.org.id).await?;
        let freeze = work.find(&FreezeId::given(id)).await?.filter(|freeze| is_visible(actor, freeze, &workspaces));
        let freeze = freeze.ok_or_else(|| Error::no_such("freeze", id, "freeze list"))?;
        actor.standing(freeze.workspace_id.as_ref()).check(Permission::Restrain)?;
        if freeze.status(work.now).is_over() {
            return Err(Error::Conflict("This freeze is over, so there is nothing to lift.".to_owned()));
        }
        let workspace = work.get_optional(freeze.workspace_id.as_ref()).await?.map(|workspace| workspace.name);
        let place = workspace.unwrap_or_else(|| format!("label {}", freeze.label.as_deref().unwrap_or_default()));
        let summary = format!("Lift the freeze of {place}");
        let reply = if [&freeze.set_by, &freeze.responsible].iter().any(|name| *name == actor.name()) {
            work.end_freeze(freeze, json!({"reason": names::optional_text(reason.reason.as_deref())?})).await?;
            done(summary)
        } else {
            let proposal = Proposal {
                details: vec![
                    format!("{} froze it until {}: {}", freeze.set_by, when(freeze.until), freeze.reason),
                    "Runs that are approved and wait for it apply at once.".to_owned(),
                ],
                change: Change::LiftFreeze { freeze: freeze.id },
                workspace: freeze.workspace_id,
                summary,
                reason: Some(names::reason(&reason.reason.unwrap_or_default())?),
            };
            work.change(actor, proposal, true).await?
        };
        work.commit().await?;
        Ok(reply)
    }
}

impl Work<'_> {
    pub(crate) async fn lift_freeze(&mut self, id: &FreezeId, request: &Request) -> Result<()> {
        let details = json!({"reason": request.reason, "request": request.id, "requested_by": request.requested_by, "acted_alone": request.acted_alone});
        self.end_freeze(self.get(id).await?, details).await
    }

    async fn end_freeze(&mut self, freeze: Freeze, details: Value) -> Result<()> {
        let freeze = Freeze { lifted_by: Some(self.actor.clone()), ..freeze };
        self.update(&freeze).await?;
        self.record_freeze("freeze.lifted", &freeze, details).await
    }

    async fn record_freeze(&mut self, kind: &str, freeze: &Freeze, mut details: Value) -> Result<()> {
        self.signal(Signal::Queue);
        (details["freeze"], details["label"]) = (json!(freeze.id), json!(freeze.label));
        (details["from"], details["until"]) = (json!(freeze.starts_at), json!(freeze.until));
        self.record_in(freeze.workspace_id.as_ref(), Event::new(kind, details)).await
    }

    /// A mistyped label would freeze nothing, while everyone believes that it does.
    async fn carried_label(&self, actor: &Actor, given: &str) -> Result<String> {
        actor.require(Permission::Restrain)?;
        let label = names::label(given)?;
        if !self.workspaces(&self.org.id).await?.iter().any(|workspace| workspace.labels.contains(&label)) {
            return Err(Error::Conflict(format!(
                "No workspace carries the label {label}, so nothing would be frozen. `interlock policy list` shows the labels."
            )));
        }
        Ok(label)
    }
}

fn is_visible(actor: &Actor, freeze: &Freeze, workspaces: &[Workspace]) -> bool {
    let sees_a_part = || workspaces.iter().any(|workspace| freeze.reaches(workspace) && actor.sees(&workspace.id));
    freeze.org_id == actor.org.id && (actor.require(Permission::Read).is_ok() || sees_a_part())
}

fn view(actor: &Actor, freeze: &Freeze, workspace: Option<String>, now: DateTime<Utc>) -> api::Freeze {
    let status = freeze.status(now);
    api::Freeze {
        id: freeze.id.to_string(),
        workspace,
        label: freeze.label.clone(),
        reason: freeze.reason.clone(),
        set_by: freeze.set_by.clone(),
        from: freeze.starts_at,
        until: freeze.until,
        status,
        lifted_by: freeze.lifted_by.clone(),
        may_lift: !status.is_over() && actor.standing(freeze.workspace_id.as_ref()).allows(Permission::Restrain),
    }
}

impl From<SpanError> for Error {
    fn from(error: SpanError) -> Error {
        Error::Invalid(error.to_string())
    }
}
