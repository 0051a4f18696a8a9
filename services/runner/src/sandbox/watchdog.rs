//! Holds one job to its limits.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::cgroup;
use super::limits::{Breach, CEILING, Limits, Usage};
use super::usage::{self, Family};
use crate::disk::blocking;
use crate::orders::JobOrders;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Up to the longest pause, watching takes at most this fraction of a processor.
const REST_PER_LOOK: u32 = 50;

pub struct Watchdog {
    limits: Limits,
    began: Instant,
    time: (Duration, Breach),
    slot: PathBuf,
    cgroup: Option<PathBuf>,
    breach: Cell<Option<Breach>>,
}

impl Watchdog {
    pub(super) fn new(limits: &Limits, is_apply: bool, slot: &Path, cgroup: Option<PathBuf>) -> Watchdog {
        let time = if is_apply { (limits.apply_time, Breach::ApplyTime) } else { (limits.plan_time, Breach::PlanTime) };
        let (limits, slot) = (limits.clone(), slot.to_owned());
        Watchdog { limits, began: Instant::now(), time, slot, cgroup, breach: Cell::new(None) }
    }

    /// Interrupts the job at a limit, by the way that a cancel takes, so that both together are still one interrupt.
    /// Completes when the job is to be killed.
    pub async fn watch(&self, family: Family, orders: &JobOrders) {
        let (time, overdue) = self.time;
        let breach = tokio::select! {
            () = sleep(time.saturating_sub(self.began.elapsed())) => overdue,
            breach = self.exceeds(&family, 1) => breach,
        };
        self.breach.set(Some(breach));
        orders.interrupt();
        _ = tokio::time::timeout(self.limits.grace, self.exceeds(&family, CEILING)).await;
    }

    /// After a command has failed: the kernel may have stopped it before the watchdog looked.
    pub async fn look_back(&self) {
        if self.breach.get().is_none() {
            let (slot, cgroup) = (self.slot.clone(), self.cgroup.clone());
            let look = move || (cgroup.and_then(|path| cgroup::breach(&path)), usage::disk_space(&slot));
            let (enforced, disk) = blocking(look).await;
            self.breach.set(enforced.or(self.limits.exceeded_by(Usage { disk, ..Usage::default() }, 1)));
        }
    }

    /// The limit that the job has passed, and the next step.
    pub fn complaint(&self) -> Option<String> {
        self.breach.get().map(|breach| self.limits.explain(breach))
    }

    async fn exceeds(&self, family: &Family, factor: u64) -> Breach {
        let mut pause = SHORTEST_PAUSE;
        loop {
            sleep(pause).await;
            let (began, family, slot) = (Instant::now(), family.clone(), self.slot.clone());
            let usage = blocking(move || usage::measure(&family, &slot)).await;
            if let Some(breach) = self.limits.exceeded_by(usage, factor) {
                return breach;
            }
            pause = (began.elapsed() * REST_PER_LOOK).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
    }
}
