//! How many bytes an organization stores. They are measured now and then, and what is written in between is added.

use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::blobs::off_thread;
use crate::files::entries;
use crate::{BlobKind, OrgId, Result, Store};

const MEASURE_EVERY: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct Gauge(Mutex<Option<(Instant, u64)>>);

impl Gauge {
    pub fn add(&self, bytes: u64) {
        self.lock().iter_mut().for_each(|(_, total)| *total += bytes);
    }

    pub fn subtract(&self, bytes: u64) {
        self.lock().iter_mut().for_each(|(_, total)| *total = total.saturating_sub(bytes));
    }

    fn fresh(&self) -> Option<u64> {
        self.lock().filter(|(at, _)| at.elapsed() < MEASURE_EVERY).map(|(_, total)| total)
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Instant, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// Blobs and logs, as they are on disk.
    pub async fn stored_bytes(&self, org: &OrgId) -> Result<u64> {
        let vault = self.vault(org).await?;
        if let Some(total) = vault.stored.fresh() {
            return Ok(total);
        }
        let directory = vault.blob_directory.clone();
        let blobs = off_thread(move || {
            Ok(BlobKind::ALL.iter().map(|kind| bytes_in(&directory.join(kind.name()))).sum::<io::Result<u64>>()?)
        });
        let total = blobs.await? + self.read().log_bytes(org).await?;
        *vault.stored.lock() = Some((Instant::now(), total));
        Ok(total)
    }
}

/// A draft can vanish between the listing and the look at it.
fn bytes_in(directory: &Path) -> io::Result<u64> {
    Ok(entries(directory)?.iter().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum())
}
