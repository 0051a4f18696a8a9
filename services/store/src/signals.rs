//! Wakes whoever waits for a record to change. A signal carries no truth: the woken reads the records again.

use tokio::sync::broadcast;

use crate::RunId;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Signal {
    /// There may be work to claim, or a reason for waiting may have changed.
    Queue,
    /// The run, its log or its job changed.
    Run(RunId),
    /// The outbox or the audit log may have something to send.
    Outbox,
}

pub(crate) struct Signals(broadcast::Sender<Signal>);

pub struct Subscription(broadcast::Receiver<Signal>);

impl Default for Signals {
    fn default() -> Signals {
        Signals(broadcast::Sender::new(1024))
    }
}

impl Signals {
    pub fn publish(&self, signal: Signal) {
        // An error only says that nobody listens.
        let _ = self.0.send(signal);
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription(self.0.subscribe())
    }
}

impl Subscription {
    /// Returns when one of `wanted` was published, or may have been.
    pub async fn any_of(&mut self, wanted: &[Signal]) {
        while self.0.recv().await.is_ok_and(|signal| !wanted.contains(&signal)) {}
        // The caller is about to read the records, which covers everything published so far.
        self.0 = self.0.resubscribe();
    }
}
