//! Wakes whoever waits for a record to change, in this process and through Redis in the others.
//!
//! Neither a signal nor an offer carries truth, and either can be lost: the woken reads the records again, and every
//! waiter also looks by itself from time to time.

mod board;
mod client;
mod link;
mod offers;
mod rates;
mod streams;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use self::board::Board;
pub use self::board::Subscription;
pub(crate) use self::client::of as redis_client;
use self::link::{Link, Standing};
use self::offers::Offers;
pub use self::offers::Standby;
use crate::pools::{PoolId, RunnerId};
use crate::{Address, OrgId, Result, RunId, Store};

/// A server starts without Redis, and waits no longer than this to learn whether it has to.
const FIRST_TRY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Any reason for waiting may have changed. Every server searches every pool, so it is for what is rare.
    Queue,
    /// The organization's runs moved on, so that one of them may be able to start.
    Progress(OrgId),
    /// The pool has work that only some of its runners can take.
    Pool(PoolId),
    /// The runner leaves, or its token is revoked.
    Runner(RunnerId),
    /// A job or a lease ended, so a workspace's state may have settled.
    Settled,
    /// The run or its job changed.
    Run(RunId),
    /// The run's log grew.
    Log(RunId),
    /// The outbox or the audit log may have something to send.
    Outbox,
}

#[derive(Default)]
pub(crate) struct Signals {
    board: Arc<Board>,
    offers: Arc<Offers>,
    link: Option<Arc<Link>>,
    rates: rates::Rates,
    /// Dropping it ends the link.
    tasks: JoinSet<()>,
}

impl Signals {
    pub async fn connect(&mut self, redis: &Address, installation: &str) -> Result<()> {
        let link = Arc::new(Link::new(redis, installation, self.board.clone(), self.offers.clone())?);
        let mut standing = link.standing.subscribe();
        self.tasks.spawn(link.clone().keep_up());
        self.link = Some(link);
        _ = tokio::time::timeout(FIRST_TRY, standing.wait_for(|standing| !matches!(standing, Standing::Untried))).await;
        Ok(())
    }

    pub fn publish(&self, signal: Signal) {
        self.board.ring(&signal);
        if let Some(link) = &self.link {
            link.publish(signal);
        }
    }

    pub fn subscribe(&self) -> Subscription {
        self.board.subscribe()
    }
}

impl Store {
    /// `None` without `--redis`.
    pub fn redis_is_up(&self) -> Option<bool> {
        self.signals.link.as_deref().map(Link::is_up)
    }

    /// Whether there may be other servers that this one does not hear.
    pub fn misses_signals(&self) -> bool {
        self.is_shared() && self.redis_is_up() != Some(true)
    }

    /// Wakes one claim of the pool: one of this server's, or else one of another's.
    pub fn offer_work(&self, pool: &PoolId) {
        if !self.signals.offers.make(pool)
            && let Some(link) = &self.signals.link
        {
            link.offer(pool.clone());
        }
    }

    pub fn stand_by(&self, pool: &PoolId) -> Standby {
        self.signals.offers.stand_by(pool)
    }

    /// Whether a claim stands by on this server.
    pub fn has_standby(&self, pool: &PoolId) -> bool {
        self.signals.offers.is_wanted(pool)
    }

    /// Counts one call for all servers, or says how long it must wait. `None` where Redis cannot.
    pub async fn count_call(&self, key: &str, per_minute: NonZeroU32) -> Option<Result<(), Duration>> {
        self.signals.rates.count(self.signals.link.as_deref()?, key, per_minute).await
    }
}
