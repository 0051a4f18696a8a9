//! The background work of a feature rests while nobody uses that feature. One statement a second tells for them all.
//!
//! This only delays: each loop takes what it has to do from the records, and not from having been awake.

use std::time::Duration;

use interlock_store::uses::Feature;

use crate::{Control, Error};

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Control {
    /// Runs until it is dropped.
    pub(crate) async fn watch_uses(&self) {
        loop {
            let unused = self.store.read().unused_features().await.map_err(Error::from);
            let unused = unused.inspect_err(|error| error.log("cannot tell which features are in use"));
            self.unused.send_replace(unused.unwrap_or_default());
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// As of a second ago, and `true` when in doubt. It is for background work, and never for a decision.
    pub(crate) fn uses(&self, feature: Feature) -> bool {
        !self.unused.borrow().contains(&feature)
    }

    pub(crate) async fn until_used(&self, feature: Feature) {
        _ = self.unused.subscribe().wait_for(|unused| !unused.contains(&feature)).await;
    }
}
