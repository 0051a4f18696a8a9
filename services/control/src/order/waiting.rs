//! The workspaces that a queued run waits for. Nothing is stored: it follows from their runs.

use interlock_protocol::api::order::{AwaitedWorkspace, RunOrdering};
use interlock_protocol::api::{Reason, RunDetail};
use interlock_review::outline::some_of;
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_rules::order::Lag;
use interlock_rules::run::RunStatus;
use interlock_store::order::Skip;
use interlock_store::{Db, Run, Workspace};
use serde_json::json;

use super::laggards::{Laggard, Predecessors};
use crate::runs::{Placed, Wait, Waits};
use crate::work::Event;
use crate::{Actor, Control, Error, Result};

/// How many workspaces the reason for waiting names.
const NAMED: usize = 3;

impl Control {
    /// For this run alone: one that supersedes it waits again. Its plan passes every gate as usual.
    pub async fn run_skip_order(&self, actor: &Actor, id: &str, reason: Reason) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        let predecessors = Predecessors::load(&work, &[(&workspace, &run)]).await?;
        let laggards = predecessors.laggards(&workspace, &run)?;
        if laggards.is_empty() {
            return Err(Error::Conflict(format!(
                "This run waits for no other workspace. `interlock run show {id}` says where it stands."
            )));
        }
        let details = json!({
            "commit": run.commit_id, "reason": names::optional_text(reason.reason.as_deref())?,
            "waited_for": laggards.iter().map(|laggard| &laggard.workspace.name).collect::<Vec<_>>(),
        });
        let skip = Skip { run_id: run.id.clone(), org_id: run.org_id.clone(), skipped_by: actor.name().to_owned() };
        work.insert(&skip).await?;
        work.record(Event::new("run.order_skipped", details).of_run(&workspace, &run)).await?;
        work.save_run(&mut run).await?;
        work.signal_progress();
        work.commit().await?;
        self.run(actor, id).await
    }
}

pub(crate) async fn holds_back(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<bool> {
    Ok(!Predecessors::load(db, &[(workspace, run)]).await?.laggards(workspace, run)?.is_empty())
}

pub(crate) async fn run_ordering(db: &Db<'_>, actor: &Actor, workspace: &Workspace, run: &Run) -> Result<RunOrdering> {
    let waits_for = awaited(db, workspace, run).await?;
    Ok(RunOrdering {
        may_skip: !waits_for.is_empty() && actor.standing(Some(&workspace.id)).allows(Permission::Decide),
        skipped_by: db.order_skip(&run.id).await?.map(|skip| skip.skipped_by),
        waits_for,
    })
}

/// Those that need a person come first, and then the furthest, for which the others may wait too.
pub(crate) async fn awaited(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Vec<AwaitedWorkspace>> {
    Ok(awaited_by(db, &[(workspace, run)]).await?.pop().unwrap_or_default())
}

/// The same for each of `runs`, in their order.
pub(crate) async fn awaited_by(db: &Db<'_>, runs: &[Placed<'_>]) -> Result<Vec<Vec<AwaitedWorkspace>>> {
    let predecessors = Predecessors::load(db, runs).await?;
    let mut laggards = Vec::new();
    for &(workspace, run) in runs {
        laggards.push(predecessors.laggards(workspace, run)?);
    }
    let theirs: Vec<Placed<'_>> =
        laggards.iter().flatten().filter_map(|laggard| Some((laggard.workspace, laggard.newest?))).collect();
    let waits = Waits::load(db, &theirs).await?;
    laggards.iter().map(|laggards| describe(laggards, &waits)).collect()
}

fn describe(laggards: &[Laggard<'_>], waits: &Waits) -> Result<Vec<AwaitedWorkspace>> {
    let mut awaited = Vec::new();
    for laggard in laggards.iter().rev() {
        let (workspace, (reason, needs_a_person)) = (laggard.workspace.name.clone(), laggard.standing(waits)?);
        let newest = laggard.newest.filter(|_| laggard.lag == Lag::Behind);
        let (run, status) = newest.map(|run| (run.id.to_string(), *run.status)).unzip();
        awaited.push(AwaitedWorkspace { workspace, run, status, reason, needs_a_person });
    }
    awaited.sort_by_key(|one| !one.needs_a_person);
    Ok(awaited)
}

/// One sentence, or `None` if the run waits for no workspace.
pub(crate) fn comes_after(awaited: &[AwaitedWorkspace]) -> Option<String> {
    let names = some_of(&Vec::from_iter(awaited.iter().map(|one| one.workspace.as_str())), NAMED);
    let they_are = if awaited.len() == 1 { "that is" } else { "those are" };
    (!awaited.is_empty()).then(|| format!("It comes after {names}, and plans once {they_are} accepted."))
}

pub(crate) fn explain(run: &Run, awaited: &[AwaitedWorkspace]) -> Option<Wait> {
    let first = awaited.first()?;
    let mut reason = format!("{} {}", comes_after(awaited)?, first.reason);
    if first.needs_a_person {
        reason += &format!(" An approver can let this run plan anyway with `interlock order skip {}`.", run.id);
    }
    Some(Wait { reason: Some(reason), settled: first.needs_a_person })
}

impl Laggard<'_> {
    /// Where it stands and the way on, and whether that takes a person.
    fn standing(&self, waits: &Waits) -> Result<(String, bool)> {
        let name = &self.workspace.name;
        let run = match (self.lag, self.newest) {
            (Lag::AwaitsFetch, _) => {
                return Ok((format!("The next fetch tells whether this commit concerns {name}."), false));
            }
            (Lag::Reserved, _) => {
                return Ok((format!("A newer commit of {name} is planned only when its reservation ends."), true));
            }
            (Lag::Behind, None) => {
                return Ok((
                    format!("No run of {name} covers its branch. Start one with `interlock run start {name}`."),
                    true,
                ));
            }
            (Lag::Behind, Some(run)) => run,
        };
        let its_run = format!("The run {} of {name}, at {:.8},", run.id, run.commit_id);
        let ended = |how: &str| {
            (format!("{its_run} {how}. Merge a fix, or plan it again with `interlock run start {name}`."), true)
        };
        Ok(match *run.status {
            RunStatus::AwaitingApproval => (format!("{its_run} awaits approval."), true),
            RunStatus::Failed => ended("failed"),
            RunStatus::Stale => ended("went stale"),
            RunStatus::Blocked | RunStatus::Rejected | RunStatus::Cancelled => ended(&format!("was {}", *run.status)),
            RunStatus::Interrupted => {
                (format!("{its_run} was interrupted. `interlock workspace show {name}` has the way out."), true)
            }
            RunStatus::Superseded => {
                (format!("{its_run} gave way to a run of another kind. `interlock run list {name}` shows it."), true)
            }
            // The reader may have no role there, so a hold's or a freeze's own words stay out.
            status => match waits.of(self.workspace, run)? {
                Wait { reason: Some(_), settled: true } => (
                    format!("{its_run} is {status}, and cannot start. `interlock run show {}` says why.", run.id),
                    true,
                ),
                _ => (format!("{its_run} is {status}."), false),
            },
        })
    }
}
