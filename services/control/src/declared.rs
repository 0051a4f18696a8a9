//! Making the workspaces what a declarative file says.
//!
//! A `survey` of the organization and the file give `wishes`. With their `roots` from the repositories, `plan` turns
//! those into acts, which `make` carries out. All that is slow comes before the transaction, and the plan is worked out
//! once more inside it: only one that has the digest of what was shown is made.

mod export;
mod forerunners;
mod labels;
mod make;
mod plan;
mod planner;
mod roots;
mod sequence;
mod survey;
mod wishes;

pub(crate) use forerunners::outdated;
use futures_util::{StreamExt, TryStreamExt, stream};
use interlock_protocol::api::declared::{self, MakeSync, Mistake, PlanSync, Reading, SyncPlan};
use interlock_rules::access::Permission;
use serde_json::json;

use self::plan::{Act, Plan};
use self::roots::Roots;
use self::survey::Survey;
use self::wishes::Wishes;
use crate::state::StoredState;
use crate::work::Event;
use crate::{Actor, Control, Error, Result, blocking};

/// The reason of every request that a sync opens, by which a later one knows them.
const REASON: &str = "A declarative file asks for this.";
const STATES_WRITTEN_AT_ONCE: usize = 16;

impl Control {
    /// Changes nothing.
    pub async fn sync_plan(&self, actor: &Actor, asked: PlanSync) -> Result<SyncPlan> {
        let reading = read(asked.file).await?;
        let survey = Survey::load(&self.store.read(), actor).await?;
        if asked.check {
            let wishes = Wishes::of(self, actor, &survey, &reading);
            let shown = Plan::of(actor, &survey, wishes, None).shown;
            return Ok(SyncPlan { digest: None, ..shown });
        }
        Ok(self.prepare_sync(actor, &survey, &reading).await?.0.shown)
    }

    /// All or nothing.
    pub async fn sync_make(&self, actor: &Actor, asked: MakeSync) -> Result<SyncPlan> {
        actor.best_standing().check(Permission::Administer)?;
        let reading = read(asked.file).await?;
        let survey = Survey::load(&self.store.read(), actor).await?;
        let (plan, roots) = self.prepare_sync(actor, &survey, &reading).await?;
        if !plan.shown.mistakes.is_empty() {
            let told = told(&plan.shown.mistakes);
            return Err(if plan.lacks_permission { Error::Forbidden(told) } else { Error::Invalid(told) });
        }
        require_as_shown(&plan, &asked.digest)?;
        let vault = self.store.vault(&actor.org.id).await?;
        let created = plan.acts.iter().filter(|(_, act)| matches!(act, Act::Create { .. })).count();
        let first_states = stream::iter(0..created).map(|_| StoredState::empty(&vault));
        let first_states = first_states.buffer_unordered(STATES_WRITTEN_AT_ONCE).try_collect().await?;

        let mut work = self.work(actor).await?;
        let survey = Survey::load(&work, actor).await?;
        let plan = Plan::of(actor, &survey, Wishes::of(self, actor, &survey, &reading), Some(&roots));
        require_as_shown(&plan, &asked.digest)?;
        let made = work.make_plan(actor, &survey, plan, first_states).await?;
        let details = json!({"digest": made.digest, "summary": made.summary()});
        work.record(Event::new("workspace.synced", details)).await?;
        work.commit().await?;
        Ok(made)
    }

    async fn prepare_sync(&self, actor: &Actor, survey: &Survey, reading: &Reading) -> Result<(Plan, Roots)> {
        let wishes = Wishes::of(self, actor, survey, reading);
        let roots = self.read_roots(actor, survey, &wishes.all).await?;
        Ok((Plan::of(actor, survey, wishes, Some(&roots)), roots))
    }
}

async fn read(file: String) -> Result<Reading> {
    blocking(move || Ok(declared::read(&file))).await
}

fn require_as_shown(plan: &Plan, digest: &str) -> Result<()> {
    if plan.shown.digest.as_deref() == Some(digest) {
        return Ok(());
    }
    Err(Error::Conflict(
        "The file or the workspaces have changed since these changes were shown, so nothing was made. Look at the changes again."
            .to_owned(),
    ))
}

fn told(mistakes: &[Mistake]) -> String {
    let lines = mistakes.iter().map(|mistake| format!("\nLine {}: {}", mistake.line, mistake.message));
    format!("The file cannot be synced, so nothing was changed.{}", lines.collect::<String>())
}
