//! Puts what a job has to say in order, on disk where it can, and hands it to the courier.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use interlock_protocol::runner::{LogBatch, Report};
use interlock_review::outcome::ApplyEvent;
use tokio::sync::{mpsc, oneshot};

use super::courier::{Body, Courier, Letter, Unspooled};
use super::spool::{Entry, Kind, Spool};
use crate::disk::blocking;
use crate::layout::Layout;
use crate::server::JobLink;
use crate::site;

/// Clones share it. What the disk has no room for waits in memory.
#[derive(Clone)]
pub struct Outbox(Arc<Mutex<Queue>>);

struct Queue {
    layout: Layout,
    spool: Option<Arc<Spool>>,
    last_sequence: u32,
    letters: mpsc::UnboundedSender<Letter>,
    unspooled: Unspooled,
}

impl Outbox {
    pub fn open(layout: &Layout, link: &JobLink, spool: Option<&Arc<Spool>>) -> (Outbox, Courier) {
        let (letters, inbox) = mpsc::unbounded_channel();
        let (spool, unspooled) = (spool.cloned(), Unspooled::default());
        let refused = layout.refused(&link.job_id);
        let courier =
            Courier { link: link.clone(), inbox, spool: spool.clone(), refused, unspooled: unspooled.clone() };
        let queue = Queue { layout: layout.clone(), spool, last_sequence: 0, letters, unspooled };
        (Outbox(Arc::new(Mutex::new(queue))), courier)
    }

    pub async fn add_log(&self, text: String, events: Vec<ApplyEvent>) {
        let outbox = self.clone();
        blocking(move || {
            let mut queue = outbox.queue();
            let entry = queue.next_entry(Kind::Log);
            match serde_json::to_vec(&LogBatch { sequence: entry.sequence, text, events }) {
                Ok(batch) => queue.send(Letter::Entry(entry, queue.store(entry, batch.into()))),
                Err(error) => tracing::error!(%error, "a piece of log cannot be encoded"),
            }
        })
        .await;
    }

    /// Blocks. The receiver hears when the state is safe: on disk, or failing that with the server.
    pub fn add_state(&self, state: Bytes) -> oneshot::Receiver<()> {
        let (safe, receiver) = oneshot::channel();
        let mut queue = self.queue();
        let entry = queue.next_entry(Kind::State);
        let body = queue.store(entry, state);
        if matches!(body, Body::File(_)) {
            _ = safe.send(());
            queue.send(Letter::Entry(entry, body));
        } else {
            queue.unspooled.add();
            queue.send(Letter::Entry(entry, body));
            queue.send(Letter::Receipt(safe));
        }
        receiver
    }

    /// Takes up what an earlier runner left in the spool.
    pub fn resume(&self, entries: Vec<Entry>) {
        let queue = self.queue();
        let Some(spool) = &queue.spool else { return };
        for entry in entries.into_iter().filter(|entry| *entry != Entry::UNSAVED) {
            queue.send(Letter::Entry(entry, Body::File(spool.path_of(entry))));
        }
    }

    /// Adds the `errored.tfstate` that the job left, if any, and then the report.
    pub async fn close(&self, report: Report) {
        let outbox = self.clone();
        blocking(move || {
            let queue = outbox.queue();
            if let Some(spool) = &queue.spool {
                if let Some(file) = site::find_unsaved_state(&queue.layout, spool) {
                    queue.send(Letter::Entry(Entry::UNSAVED, Body::File(file)));
                }
                // A report says that every state is sent, so it must not outlive one that is only in memory.
                if queue.unspooled.is_none()
                    && let Err(error) = spool.write_report(&report)
                {
                    tracing::warn!(job = spool.record.job_id, %error, "the report cannot be spooled");
                }
            }
            queue.send(Letter::Report(report));
        })
        .await;
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    fn next_entry(&mut self, kind: Kind) -> Entry {
        self.last_sequence += 1;
        Entry { sequence: self.last_sequence, kind }
    }

    fn store(&self, entry: Entry, bytes: Bytes) -> Body {
        let Some(spool) = &self.spool else { return Body::Memory(bytes) };
        spool.write(entry, &bytes).map(Body::File).unwrap_or_else(|error| {
            tracing::warn!(job = spool.record.job_id, kind = %entry.kind, %error, "the spool cannot be written");
            Body::Memory(bytes)
        })
    }

    /// If the courier has given up, what is on disk waits there for adoption.
    fn send(&self, letter: Letter) {
        _ = self.letters.send(letter);
    }
}
