//! How claims wait, so that one piece of work costs about one search, however many of them there are.
//!
//! Claims that could take the same runs sit on one bench, and only the first on it looks out. An offer, a signal or
//! the sweep sends it searching, and the next takes its place. Whoever finds a job and sees more offers that on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use interlock_protocol::runner;
use interlock_rules::pools::Tenancy;
use interlock_store::pools::{PoolId, Runner, RunnerToken, RunnerTokenId};
use interlock_store::{Signal, Store, Subscription};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::Seeker;
use super::search::Found;
use crate::{Control, Result, Stage, long_poll};

/// Finds the work whose offer was lost, or whose obstacle ended by the clock.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
const SWEEP_WITHOUT_SIGNALS: Duration = Duration::from_secs(1);
/// Without signals, a claim asks this often whether its runner has left through another server.
const ASK_WITHOUT_SIGNALS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Benches(Mutex<HashMap<Kind, Weak<Bench>>>);

/// All that decides which runs a runner can take.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    pool: PoolId,
    /// A token of a shared pool that serves only one organization.
    bound_token: Option<RunnerTokenId>,
    work_root: Option<String>,
}

/// Its lock is the first place.
type Bench = tokio::sync::Mutex<Lookout>;

struct Lookout {
    subscription: Subscription,
    looked_at: Instant,
}

#[derive(Debug, PartialEq)]
enum Cause {
    /// No other claim hears of it, so the work is this one's to take or to pass on.
    Offer,
    Other,
}

impl Benches {
    fn bench_for(&self, store: &Store, token: &RunnerToken, runner: &Runner) -> Arc<Bench> {
        let is_bound = token.org_id.is_none() && token.tenancy(runner) != Tenancy::Everyone;
        let bound_token = is_bound.then(|| token.id.clone());
        let kind = Kind { pool: runner.pool_id.clone(), bound_token, work_root: runner.work_root.clone() };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(&kind).and_then(Weak::upgrade).unwrap_or_else(|| {
            let bench = Arc::new(Bench::new(Lookout { subscription: store.subscribe(), looked_at: Instant::now() }));
            all.retain(|_, bench| bench.strong_count() > 0);
            all.insert(kind, Arc::downgrade(&bench));
            bench
        })
    }
}

impl Control {
    pub(super) async fn wait_for_job(&self, seeker: &Seeker, wait_seconds: u64) -> Result<Option<runner::Job>> {
        let deadline = long_poll::deadline(Duration::from_secs(wait_seconds));
        let pool = &seeker.runner.pool_id;
        let bench = self.pools.benches.bench_for(&self.store, &seeker.token, &seeker.runner);
        let (mut own_signals, mut stage) = (self.store.subscribe(), self.stage.subscribe());
        // A claim that is looking out has heard of all the work that there is.
        let is_covered = wait_seconds > 0 && !self.store.misses_signals() && bench.try_lock().is_err();
        let mut cause = (!is_covered).then_some(Cause::Other);
        loop {
            let mut fetch = self.store.subscribe();
            let found = match &cause {
                Some(cause) => {
                    tracing::debug!(%pool, ?cause, "searching the queue");
                    self.search(seeker).await?
                }
                None => Found::Nothing { is_left_to_others: false },
            };
            let kept = match found {
                Found::Job { job, has_more } => {
                    if has_more {
                        self.store.offer_work(pool);
                    }
                    return Ok(Some(*job));
                }
                Found::Leaving => {
                    if cause == Some(Cause::Offer) {
                        self.store.offer_work(pool);
                    }
                    return Ok(None);
                }
                Found::Kept(slot) => {
                    self.store.offer_work(pool);
                    Some(slot)
                }
                Found::Nothing { is_left_to_others } => {
                    if is_left_to_others && cause == Some(Cause::Offer) {
                        self.store.signal(Signal::Pool(pool.clone()));
                    }
                    None
                }
            };
            if Instant::now() >= deadline {
                return Ok(None);
            }
            let next_cause = async {
                let Some(slot) = kept else { return self.look_out(&bench, pool).await };
                _ = timeout_at(slot.until, fetch.any_of(&[Signal::Progress(slot.org.clone())])).await;
                Cause::Other
            };
            cause = tokio::select! {
                biased;
                _ = stage.wait_for(|stage| *stage >= Stage::Draining) => return Ok(None),
                cause = next_cause => Some(cause),
                left = self.until_it_leaves(seeker, &mut own_signals) => return left.map(|()| None),
                () = sleep_until(deadline) => return Ok(None),
            };
        }
    }

    async fn look_out(&self, bench: &Bench, pool: &PoolId) -> Cause {
        let standby = self.store.stand_by(pool);
        let mut lookout = bench.lock().await;
        let sweep_at =
            lookout.looked_at + if self.store.misses_signals() { SWEEP_WITHOUT_SIGNALS } else { SWEEP_EVERY };
        let signals = [Signal::Queue, Signal::Pool(pool.clone())];
        let cause = tokio::select! {
            biased;
            () = standby.offered() => Cause::Offer,
            () = lookout.subscription.any_of(&signals) => Cause::Other,
            () = sleep_until(sweep_at) => Cause::Other,
        };
        *lookout = Lookout { subscription: self.store.subscribe(), looked_at: Instant::now() };
        cause
    }

    /// An error if its token is revoked.
    async fn until_it_leaves(&self, seeker: &Seeker, signals: &mut Subscription) -> Result<()> {
        let news = [Signal::Runner(seeker.runner.id.clone())];
        loop {
            let may_have_left = tokio::select! {
                () = signals.any_of(&news) => true,
                () = sleep(ASK_WITHOUT_SIGNALS) => self.store.misses_signals(),
            };
            if may_have_left && seeker.token_unless_leaving(&self.store.read()).await?.is_none() {
                return Ok(());
            }
        }
    }
}
