//! How a server winds down.

use std::time::Duration;

use interlock_store::Signal;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{Control, Result};

const ERRANDS_END_WITHIN: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Serving,
    /// No job starts, while those that run are still served.
    Draining,
    /// Waiting calls return at once.
    Stopping,
}

/// Short tasks that a shutdown waits for. They run outside the HTTP workers, which stop first.
#[derive(Clone)]
pub(crate) struct Errands {
    runtime: Handle,
    /// Each errand holds a receiver.
    under_way: watch::Sender<()>,
}

impl Errands {
    pub fn here() -> Errands {
        Errands { runtime: Handle::current(), under_way: watch::Sender::new(()) }
    }

    pub fn spawn(&self, errand: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
        let under_way = self.under_way.subscribe();
        self.runtime.spawn(async move {
            errand.await;
            drop(under_way);
        })
    }

    async fn finish(&self) {
        _ = tokio::time::timeout(ERRANDS_END_WITHIN, self.under_way.closed()).await;
    }
}

impl Control {
    /// Reports that it is not ready, hands out no more jobs, and lets other servers take its duties.
    pub fn drain(&self) {
        self.stage.send_replace(Stage::Draining);
        self.store.signal(Signal::Queue);
    }

    /// Ends every waiting call, so that the HTTP server can stop.
    pub fn stop(&self) {
        self.stage.send_replace(Stage::Stopping);
    }

    /// The last call before the process ends.
    pub async fn close(&self) -> Result<()> {
        self.errands.finish().await;
        if self.store.is_shared() {
            self.renew_duties(true).await?;
        }
        let recorded = self.record_counted_refusals(chrono::DateTime::<chrono::Utc>::MAX_UTC).await;
        self.store.checkpoint().await?;
        recorded
    }

    pub(crate) fn is_before(&self, stage: Stage) -> bool {
        *self.stage.borrow() < stage
    }
}
