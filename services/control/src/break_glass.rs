//! Break-glass: one person acts alone in one workspace for an hour, and someone else reviews that afterwards.

mod grants;
mod powers;

use chrono::{DateTime, Utc};
pub(crate) use grants::own_grants;
use interlock_protocol::api::{AllQuery, BreakGlass, BreakGlassReview, BreakGlassStatus, Reason};
use interlock_rules::access::Permission;
use interlock_rules::break_glass::OPEN_FOR;
use interlock_rules::names;
use interlock_rules::run::RunStatus;
use interlock_rules::wording::when;
use interlock_store::{Db, Json, Opening, OpeningId, Signal, Workspace, clock};
pub(crate) use powers::{Glass, Glasses};
use serde_json::{Value, json};

use crate::runs::Signing;
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result, page_of};

impl Control {
    /// Those that are open or that nobody has reviewed, unless all are asked for.
    pub async fn break_glass_list(&self, actor: &Actor, query: &AllQuery) -> Result<Vec<BreakGlass>> {
        let (db, org) = (&self.store.read(), &actor.org.id);
        let first = |most| async move {
            if query.all { db.openings(org, most).await } else { db.unreviewed_openings(org).await }
        };
        let is_shown = |opening: &Opening| actor.sees(&opening.workspace_id);
        let openings = page_of(query.skip, query.limit, first, is_shown).await?;
        let workspaces = db.find_all(openings.iter().map(|opening| &opening.workspace_id).collect()).await?;
        let mut views = Vec::new();
        for opening in openings {
            views.push(view(actor, workspaces.get(&opening.workspace_id)?, opening));
        }
        Ok(views)
    }

    pub async fn break_glass(&self, actor: &Actor, id: &str) -> Result<BreakGlass> {
        let db = self.store.read();
        let opening = load(&db, actor, id).await?;
        Ok(view(actor, &db.get(&opening.workspace_id).await?, opening))
    }

    pub async fn break_glass_open(&self, actor: &Actor, workspace: &str, reason: Reason) -> Result<BreakGlass> {
        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Decide).await?;
        let grant = own_grants(&work, actor).await?.into_iter().find(|grant| grant.holds_in(Some(&workspace.id)));
        let grant = grant.ok_or_else(|| {
            Error::Forbidden(format!(
                "You hold no break-glass grant for {}. An admin asks for one, and a second person confirms it. `interlock break-glass grants` shows who has one.",
                workspace.name
            ))
        })?;
        let reason = names::reason(&reason.reason.unwrap_or_default())?;
        let others = work.unreviewed_openings(&actor.org.id).await?;
        if let Some(open) = others.iter().find(|other| other.person == actor.name() && other.is_open(work.now)) {
            return Err(Error::Conflict(format!(
                "Your break-glass is open in {} until {}, and it covers one workspace at a time. Close it first with `interlock break-glass close {}`.",
                work.get(&open.workspace_id).await?.name,
                when(open.until),
                open.id
            )));
        }
        let opening = Opening {
            id: OpeningId::generate(),
            org_id: actor.org.id.clone(),
            workspace_id: workspace.id,
            grant_id: grant.id,
            person: actor.name().to_owned(),
            reason,
            opened_at: work.now,
            until: work.now + OPEN_FOR,
            closed_by: None,
            cut_short: false,
            uses: Json::default(),
            reviewed_by: None,
            review_note: None,
            reviewed_at: None,
        };
        work.insert(&opening).await?;
        work.record_glass("opened", &opening, json!({"reason": opening.reason, "until": opening.until})).await?;
        work.commit().await?;
        self.break_glass(actor, opening.id.as_str()).await
    }

    /// Any approver may. If that is not its holder, what was signed with it and has not started to apply lapses.
    pub async fn break_glass_close(&self, actor: &Actor, id: &str) -> Result<BreakGlass> {
        let mut work = self.work(actor).await?;
        let opening = load(&work, actor, id).await?;
        check_may_close(actor, &opening, work.now)?;
        let cut_short = opening.person != actor.name();
        work.close_glass(opening, cut_short).await?;
        work.commit().await?;
        self.break_glass(actor, id).await
    }

    pub async fn break_glass_review(&self, actor: &Actor, id: &str, review: BreakGlassReview) -> Result<BreakGlass> {
        let mut work = self.work(actor).await?;
        let mut opening = load(&work, actor, id).await?;
        check_may_review(actor, &opening, work.now)?;
        opening.review_note = names::optional_text(review.note.as_deref())?;
        (opening.reviewed_by, opening.reviewed_at) = (Some(actor.name().to_owned()), Some(work.now));
        work.update(&opening).await?;
        work.record_glass("reviewed", &opening, json!({"note": opening.review_note, "uses": opening.uses.len()}))
            .await?;
        work.commit().await?;
        self.break_glass(actor, id).await
    }
}

impl Work<'_> {
    async fn close_glass(&mut self, opening: Opening, cut_short: bool) -> Result<()> {
        let closed_by = if opening.is_open(self.now) { Some(self.actor.clone()) } else { opening.closed_by.clone() };
        let opening = Opening { until: opening.until.min(self.now), closed_by, cut_short, ..opening };
        self.update(&opening).await?;
        // What was signed with it may be unsigned again, and lists of runs go by what is stored.
        if let Some(mut run) =
            self.open_run(&opening.workspace_id).await?.filter(|run| *run.status == RunStatus::AwaitingApproval)
        {
            let workspace = self.get(&opening.workspace_id).await?;
            run.pending = Json(Signing::of_planned(self, &workspace, &run).await?.pending());
            self.save_run(&mut run).await?;
        }
        self.record_glass("closed", &opening, json!({"cut_short": cut_short})).await
    }

    async fn record_glass(&mut self, happening: &str, opening: &Opening, mut details: Value) -> Result<()> {
        if let Some(run) = self.open_run(&opening.workspace_id).await? {
            self.signal(Signal::Run(run.id));
        }
        (details["break_glass"], details["name"]) = (json!(opening.id), json!(opening.person));
        self.record_in(Some(&opening.workspace_id), Event::new(format!("break_glass.{happening}"), details)).await
    }
}

fn check_may_close(actor: &Actor, opening: &Opening, now: DateTime<Utc>) -> Result<()> {
    actor.standing(Some(&opening.workspace_id)).check(Permission::Decide)?;
    match opening.is_open(now) {
        true => Ok(()),
        false => Err(Error::Conflict(format!("This break-glass has been closed since {}.", when(opening.until)))),
    }
}

fn check_may_review(actor: &Actor, opening: &Opening, now: DateTime<Utc>) -> Result<()> {
    actor.standing(Some(&opening.workspace_id)).check(Permission::Decide)?;
    if let Some(reviewer) = &opening.reviewed_by {
        Err(Error::Conflict(format!("{reviewer} has reviewed this already.")))
    } else if opening.person == actor.name() {
        Err(Error::Forbidden("You opened this break-glass, so another approver must review it.".to_owned()))
    } else if opening.is_open(now) {
        let until = when(opening.until);
        Err(Error::Conflict(format!("More can be done with it until {until}. Review it then, or close it first.")))
    } else {
        Ok(())
    }
}

async fn load(db: &Db<'_>, actor: &Actor, id: &str) -> Result<Opening> {
    let opening = db.find(&OpeningId::given(id)).await?;
    let opening = opening.filter(|opening| actor.sees_record(&opening.org_id, &opening.workspace_id));
    opening.ok_or_else(|| Error::no_such("break-glass", id, "break-glass list"))
}

fn view(actor: &Actor, workspace: &Workspace, opening: Opening) -> BreakGlass {
    let now = clock::now();
    BreakGlass {
        id: opening.id.to_string(),
        workspace: workspace.name.clone(),
        status: match opening.reviewed_by {
            Some(_) => BreakGlassStatus::Reviewed,
            None if opening.is_open(now) => BreakGlassStatus::Open,
            None => BreakGlassStatus::Unreviewed,
        },
        may_close: check_may_close(actor, &opening, now).is_ok(),
        cannot_review: check_may_review(actor, &opening, now).err().map(|error| error.to_string()),
        person: opening.person,
        reason: opening.reason,
        opened_at: opening.opened_at,
        until: opening.until,
        closed_by: opening.closed_by,
        uses: opening.uses.0,
        reviewed_by: opening.reviewed_by,
        review_note: opening.review_note,
        reviewed_at: opening.reviewed_at,
    }
}
