//! What the installation's administrators manage, and the deletion of an organization.

mod addresses;
mod deletion;
mod export;
mod keys;
mod log;
mod role;
mod rotation;
mod tenants;
mod wiping;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub(crate) use deletion::outdated;
use interlock_store::uses::Feature;
pub(crate) use keys::master_key_advice;
pub use role::Admin;

use crate::{Control, Result};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const AFTER_FAILURE: Duration = Duration::from_secs(30);

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {
    /// No replaced key lingers in a file. After a start, that is not known.
    is_tidy: AtomicBool,
}

impl Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_deletions(&self) {
        let mut failed_at = HashMap::new();
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            self.until_used(Feature::Deletions).await;
            failed_at.retain(|_, at: &mut Instant| at.elapsed() < AFTER_FAILURE);
            if let Err(error) = self.carry_on_deletions(&mut failed_at).await {
                error.log("cannot carry on deleting organizations");
            }
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_keys(&self) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if let Err(error) = self.follow_rotations().await {
                error.log("cannot tend the keys");
            }
        }
    }

    async fn follow_rotations(&self) -> Result<()> {
        self.check_keys().await?;
        if self.uses(Feature::Deletions) {
            self.forget_erased_keys().await?;
        }
        if !self.installation.is_tidy.load(Ordering::SeqCst) {
            self.tidy_after_rotation().await?;
        }
        Ok(())
    }

    /// Returns the files to which retired master keys went.
    async fn tidy_after_rotation(&self) -> Result<Vec<String>> {
        self.installation.is_tidy.store(true, Ordering::SeqCst);
        let emptied = self.store.empty_log().await;
        if !matches!(emptied, Ok(true)) {
            self.installation.is_tidy.store(false, Ordering::SeqCst);
        }
        emptied?;
        Ok(self.store.set_aside_retired_master_keys().await?)
    }
}
