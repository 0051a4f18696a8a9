//! What tells work to stop: a job's instruction, and the runner's drain.

use std::time::Duration;

use interlock_protocol::runner::{Instruction, Orders};
use tokio::sync::watch;

use crate::halt::Halt;

/// How long a draining runner goes on trying to reach its server.
pub const DRAIN_PATIENCE: Duration = Duration::from_secs(4);

/// What one job has been told. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct JobOrders(watch::Sender<Told>);

#[derive(Debug, Clone, Copy, Default)]
struct Told {
    by_server: Instruction,
    by_runner: Instruction,
}

impl Told {
    fn instruction(&self) -> Instruction {
        self.by_server.max(self.by_runner)
    }
}

impl JobOrders {
    pub fn hear(&self, orders: Orders) {
        self.0.send_modify(|told| told.by_server = told.by_server.max(orders.instruction));
    }

    /// The server's last word.
    pub fn heard(&self) -> Orders {
        Orders { instruction: self.0.borrow().by_server }
    }

    /// Stops the job for a reason of the runner's own.
    pub fn interrupt(&self) {
        self.0.send_modify(|told| told.by_runner = Instruction::Interrupt);
    }

    pub fn check(&self) -> Result<(), Halt> {
        if self.0.borrow().instruction() == Instruction::Continue { Ok(()) } else { Err(Halt::Stopped) }
    }

    pub async fn reached(&self, instruction: Instruction) {
        _ = self.0.subscribe().wait_for(|told| told.instruction() >= instruction).await;
    }

    /// Gives up on `work` as soon as the job is told to stop.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        tokio::select! {
            biased;
            () = self.reached(Instruction::Interrupt) => Err(Halt::Stopped),
            result = work => result,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Drain {
    started: watch::Sender<bool>,
    apply_patience: Duration,
}

impl Drain {
    pub fn new(apply_patience: Duration) -> Drain {
        Drain { apply_patience, ..Drain::default() }
    }

    pub fn start(&self) {
        self.started.send_replace(true);
    }

    pub fn has_started(&self) -> bool {
        *self.started.borrow()
    }

    pub async fn started(&self) {
        _ = self.started.subscribe().wait_for(|started| *started).await;
    }

    /// Completes a few seconds after the drain starts or this is called, whichever is later.
    pub async fn out_of_patience(&self) {
        self.started().await;
        tokio::time::sleep(DRAIN_PATIENCE).await;
    }

    /// The same for an apply's results, which may be gone with the runner's disk.
    pub async fn out_of_patience_with_apply(&self) {
        self.started().await;
        tokio::time::sleep(self.apply_patience.max(DRAIN_PATIENCE)).await;
    }
}
