//! When to look at a repository's pull requests. What is kept here may be lost: the next poll makes up for it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_store::RepoId;
use tokio::time::{Instant, sleep, timeout};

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
    /// One look at a time, so that facts are recorded in the order in which they were read.
    turn: Arc<tokio::sync::Mutex<()>>,
    /// What hints have asked for since the last look began.
    wish: Option<Wish>,
    has_worker: bool,
    /// When the last look at all pull requests began. Without it, the next one tries every failed head again.
    pub polled_at: Option<DateTime<Utc>>,
    /// The fetch whose branch heads the last look went by.
    pub seen_fetch: Option<DateTime<Utc>>,
    pub look_again_at: Option<Instant>,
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
}

impl Control {
    /// Takes the hint that a pull request has changed, or with `None` that any may have.
    pub(crate) fn reconcile_pulls_soon(&self, repo: &RepoId, number: Option<i64>) {
        self.wish_for(repo, Wish::of(number));
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_pulls(&self) {
        let log = |result: Result<()>| {
            if let Err(error) = result {
                tracing::error!(error = error.cause(), "cannot tend pull requests");
            }
        };
        let polling = async {
            loop {
                log(self.poll_forges().await);
                sleep(self.settings.poll_interval).await;
            }
        };
        let following = async {
            loop {
                sleep(TICK).await;
                log(self.follow_fetches().await);
                log(self.clear_ended_previews().await);
            }
        };
        tokio::join!(polling, following);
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

    fn wish_for(&self, repo: &RepoId, wish: Wish) {
        let has_worker = self.pull_desks.with(repo, |desk| {
            desk.wish.get_or_insert_default().add(wish);
            std::mem::replace(&mut desk.has_worker, true)
        });
        if !has_worker {
            tokio::spawn(self.clone().work_off(repo.clone()));
        }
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

    /// Also where webhooks arrive: one can be lost, or come before the forge's API shows what it announces.
    async fn poll_forges(&self) -> Result<()> {
        let db = self.store.read();
        for repo in db.repos_of_every_org().await? {
            if db.forge_connection(&repo.id).await?.is_some() {
                self.wish_for(&repo.id, Wish::of(None));
            }
        }
        Ok(())
    }

    /// A base moves, and a workspace comes or goes, only with a fetch.
    async fn follow_fetches(&self) -> Result<()> {
        for repo in self.store.read().repos_with_open_pulls().await? {
            let is_due = self.pull_desks.with(&repo.id, |desk| {
                !desk.has_worker
                    && (desk.look_again_at.take_if(|at| *at <= Instant::now()).is_some()
                        || std::mem::replace(&mut desk.seen_fetch, repo.fetched_at) != repo.fetched_at)
            });
            if is_due {
                self.wish_for(&repo.id, Wish::default());
            }
        }
        Ok(())
    }
}

fn log_failure(repo: &RepoId, result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%repo, error = error.cause(), "cannot reconcile pull requests");
    }
}
