//! When to look at a repository's pull requests. A server looks when it hears of a change, records one, or polls.
//! What is kept here may be lost: the next poll makes up for it. Servers may look at once, since each step's
//! transaction checks that what it went by still stands.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_protocol::telemetry::Trace;
use interlock_store::uses::Feature;
use interlock_store::{Repo, RepoId};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::{Control, Error, Result};

const TICK: Duration = Duration::from_secs(1);
/// Beyond this, one list costs the forge less than a call for each.
const MAX_SINGLE_READS: usize = 10;
/// During a rate limit no call goes out, but new credentials can end it early.
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// A person gets an answer after this, and the work goes on.
const CALLER_WAITS: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(crate) struct Desks(Mutex<HashMap<RepoId, Desk>>);

#[derive(Default)]
pub(super) struct Desk {
    /// One look at a time, which spares this server its own conflicts.
    turn: Arc<tokio::sync::Mutex<()>>,
    /// What hints have asked for since the last look began.
    wish: Option<Wish>,
    has_worker: bool,
    /// When the last look at all pull requests began. Without it, the next one tries every failed head again.
    pub polled_at: Option<DateTime<Utc>>,
    has_alarm: bool,
}

/// What to read from the forge before the records are gone through. By default, nothing.
#[derive(Debug, Clone, Default)]
pub(super) struct Wish {
    pub list: bool,
    pub numbers: BTreeSet<i64>,
}

impl Wish {
    pub fn of(number: Option<i64>) -> Wish {
        Wish { list: number.is_none(), numbers: number.into_iter().collect() }
    }

    fn add(&mut self, other: Wish) {
        self.numbers.extend(other.numbers);
        self.list |= other.list;
        if self.numbers.len() > MAX_SINGLE_READS {
            *self = Wish::of(None);
        }
    }
}

impl Desks {
    pub(super) fn with<T>(&self, repo: &RepoId, visit: impl FnOnce(&mut Desk) -> T) -> T {
        visit(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(repo.clone()).or_default())
    }

    pub(crate) fn forget(&self, repo: &RepoId) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(repo);
    }
}

impl Control {
    /// Takes the hint that a pull request has changed, or with `None` that any may have.
    pub(crate) fn reconcile_pulls_soon(&self, repo: &RepoId, number: Option<i64>) {
        self.wish_for(repo, Wish::of(number));
    }

    /// Takes the hint that a base or a workspace has changed.
    pub(crate) fn examine_pulls_soon(&self, repo: &RepoId) {
        self.wish_for(repo, Wish::default());
    }

    pub(super) fn examine_pulls_after(&self, repo: &RepoId, pause: Duration) {
        if self.pull_desks.with(repo, |desk| std::mem::replace(&mut desk.has_alarm, true)) {
            return;
        }
        let (control, repo) = (self.clone(), repo.clone());
        tokio::spawn(async move {
            sleep(pause.max(TICK)).await;
            control.pull_desks.with(&repo, |desk| desk.has_alarm = false);
            control.examine_pulls_soon(&repo);
        });
    }

    /// Also where webhooks arrive: one can be lost, or come before the forge's API shows what it announces. `repo` is
    /// the record from before this poll.
    pub(crate) async fn poll_forge(&self, repo: &Repo, patience: Duration) -> Result<()> {
        if !self.uses(Feature::Forges) || self.store.read().forge_connection(&repo.id).await?.is_none() {
            return Ok(());
        }
        // The last poll may have been another server's.
        self.pull_desks.with(&repo.id, |desk| desk.polled_at = desk.polled_at.and(desk.polled_at.max(repo.polled_at)));
        if let Some(worker) = self.wish_for(&repo.id, Wish::of(None)) {
            // It may sit out a rate limit, which must not hold up the next fetch.
            let _ = timeout(patience, worker).await;
        }
        Ok(())
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_pulls(&self) {
        self.on_duty("previews", async || {
            loop {
                sleep(TICK).await;
                self.until_used(Feature::Previews).await;
                if let Err(error) = self.clear_ended_previews().await {
                    error.log("cannot clear ended previews");
                }
            }
        })
        .await;
    }

    /// What a person asked for is on record by now, so a failure here only delays it.
    pub(super) async fn reconcile_for_caller(&self, repo: &RepoId, wish: Wish) {
        let (control, repo) = (self.clone(), repo.clone());
        let look = tokio::spawn(async move { log_failure(&repo, control.reconcile_pulls(&repo, &wish).await) });
        let _ = timeout(CALLER_WAITS, look).await;
    }

    pub(super) async fn reconcile_pulls(&self, id: &RepoId, wish: &Wish) -> Result<()> {
        let _turn = self.pull_desks.with(id, |desk| desk.turn.clone()).lock_owned().await;
        let Some(repo) = self.store.read().find(id).await? else { return Ok(()) };
        let read = self.read_pulls(&repo, wish).await;
        let examined = self.examine_pulls(&repo, wish.list).await;
        read.and(examined)
    }

    /// Gives the worker, if it had to start one.
    fn wish_for(&self, repo: &RepoId, wish: Wish) -> Option<JoinHandle<()>> {
        let has_worker = self.pull_desks.with(repo, |desk| {
            desk.wish.get_or_insert_default().add(wish);
            std::mem::replace(&mut desk.has_worker, true)
        });
        (!has_worker).then(|| tokio::spawn(Trace::current().around(self.clone().work_off(repo.clone()))))
    }

    async fn work_off(self, repo: RepoId) {
        loop {
            let wish = self.pull_desks.with(&repo, |desk| {
                desk.has_worker = desk.wish.is_some();
                desk.wish.take()
            });
            let Some(wish) = wish else { return };
            match self.reconcile_pulls(&repo, &wish).await {
                Err(Error::Throttled { retry_after_seconds, .. }) => {
                    self.pull_desks.with(&repo, |desk| desk.wish.get_or_insert_default().add(wish));
                    sleep(Duration::from_secs(retry_after_seconds).clamp(TICK, LONGEST_PAUSE)).await;
                }
                result => log_failure(&repo, result),
            }
        }
    }
}

fn log_failure(repo: &RepoId, result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%repo, error = error.cause(), "cannot reconcile pull requests");
    }
}
