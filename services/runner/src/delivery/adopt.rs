//! Finishes the business of runners that are gone.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock_protocol::runner::Report;
use tokio::task::JoinSet;

use super::{Outbox, Spool, deliver_during};
use crate::disk::{self, blocking};
use crate::layout::Layout;
use crate::server::JobLink;
use crate::site::{self, Slot};
use crate::{Runner, apply};

const INTERVAL: Duration = Duration::from_secs(1);
/// How long a spool is left alone after an attempt that failed.
const REST: Duration = Duration::from_secs(60);
/// Making a spool takes far less.
const HUSK_AGE: Duration = Duration::from_secs(600);

/// Looks for orphaned spools until the runner drains.
pub async fn adopt_orphans(runner: &Arc<Runner>) {
    let mut adoptions = JoinSet::new();
    let mut resting: HashMap<PathBuf, Instant> = HashMap::new();
    while !runner.drain.has_started() {
        resting.retain(|_, since| since.elapsed() < REST);
        let layout = runner.layout.clone();
        let paths = blocking(move || disk::list(&layout.spools())).await.unwrap_or_default();
        for path in paths.into_iter().filter(|path| !resting.contains_key(path)) {
            let runner = Arc::clone(runner);
            adoptions.spawn_local(async move { adopt(&runner, &path).await.map_err(|error| (path, error)) });
        }
        let layout = runner.layout.clone();
        blocking(move || site::empty_trash(&layout)).await;

        _ = tokio::time::timeout(INTERVAL, runner.drain.started()).await;
        while let Some(ended) = adoptions.try_join_next() {
            if let Ok(Err((path, error))) = ended {
                tracing::warn!(spool = %path.display(), %error, "a spool cannot be delivered for now");
                resting.insert(path, Instant::now());
            }
        }
    }
    while adoptions.join_next().await.is_some() {}
}

async fn adopt(runner: &Runner, path: &Path) -> io::Result<()> {
    let (layout, path) = (runner.layout.clone(), path.to_owned());
    let Some(spool) = blocking(move || take_over(&layout, &path)).await? else { return Ok(()) };
    tracing::info!(job = spool.record.job_id, "adopting the job of a runner that is gone");
    let spool = Arc::new(spool);
    let link = JobLink::new(&runner.server, &spool.record.job_id, &spool.record.token);
    let (outbox, courier) = Outbox::open(&runner.layout, &link, Some(&spool));
    outbox.resume(spool.entries()?);
    let report = spool.report().unwrap_or_else(|| report_for_the_dead(&spool));
    deliver_during(outbox.close(report), courier, &runner.drain).await
}

/// Gives the spool once nothing of its job runs any more.
fn take_over(layout: &Layout, path: &Path) -> io::Result<Option<Spool>> {
    let age = path.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
    if age.is_some_and(|age| age > HUSK_AGE) && Spool::is_husk(path) {
        return disk::remove(path).map(|()| None);
    }
    let Some(spool) = Spool::adopt(path)? else { return Ok(None) };
    if spool.is_occupying() {
        // Whoever holds the slot is about to clear it.
        let Some(slot) = Slot::try_take(layout, &spool.record.workspace_id)? else { return Ok(None) };
        if let Err(error) = slot.vacate() {
            tracing::warn!(job = spool.record.job_id, %error, "the workspace's directory could not be cleared");
        }
    }
    Ok(Some(spool))
}

fn report_for_the_dead(spool: &Spool) -> Report {
    if !spool.record.is_apply {
        Report::Lost { error: "The runner died while planning. Look at its log, then plan again.".to_owned() }
    } else if spool.may_have_started_apply() {
        apply::outcome_unknown("The runner died during the apply.")
    } else {
        apply::never_started("The runner died. Look at its log, then plan again.")
    }
}
