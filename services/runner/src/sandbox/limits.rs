//! How much a job may use, and the words for one that uses more. It does no I/O.

use std::fmt;
use std::time::Duration;

use interlock_rules::pools::Size;
use serde::{Deserialize, Serialize};

/// At so many times a limit, a job is no longer waited for.
pub const CEILING: u64 = 2;

/// Sizes are in bytes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Limits {
    pub plan_time: Duration,
    pub apply_time: Duration,
    pub memory: u64,
    /// Each thread counts, as it does for the kernel.
    pub processes: u64,
    pub disk: u64,
    pub log: u64,
    /// How long an apply that a limit has interrupted may take to stop.
    pub grace: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            plan_time: Duration::from_hours(2),
            apply_time: Duration::from_hours(24),
            memory: 8 << 30,
            processes: 4096,
            disk: 10 << 30,
            log: crate::log::MAX_LOG_BYTES as u64,
            grace: Duration::from_mins(10),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub memory: u64,
    pub processes: u64,
    pub disk: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breach {
    PlanTime,
    ApplyTime,
    Memory,
    Processes,
    Disk,
}

impl Limits {
    /// The first limit that `usage` exceeds `factor` times over.
    pub(super) fn exceeded_by(&self, usage: Usage, factor: u64) -> Option<Breach> {
        let all = [
            (usage.memory, self.memory, Breach::Memory),
            (usage.processes, self.processes, Breach::Processes),
            (usage.disk, self.disk, Breach::Disk),
        ];
        all.into_iter().find(|(used, limit, _)| *used > limit.saturating_mul(factor)).map(|(.., breach)| breach)
    }

    pub(super) fn explain(&self, breach: Breach) -> String {
        let longer = |time| format!("ran for longer than its limit of {}", humantime::format_duration(time));
        let more = |amount: &dyn fmt::Display, what| format!("used more than its limit of {amount} {what}");
        let (deed, remedy, flag) = match breach {
            Breach::PlanTime => (longer(self.plan_time), "Look in the log for what it waited for", "plan-time-limit"),
            Breach::ApplyTime => {
                (longer(self.apply_time), "Look in the log for what it waited for", "apply-time-limit")
            }
            Breach::Memory => (more(&Size(self.memory), "of memory"), "Split the workspace", "job-memory"),
            Breach::Processes => {
                (more(&self.processes, "processes and threads"), "Start fewer at once", "job-processes")
            }
            Breach::Disk => (more(&Size(self.disk), "of disk space"), "Have it write less", "job-disk"),
        };
        format!("The job {deed}, and was stopped. {remedy}, or ask the runner's operator to raise --{flag}.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_may_be_reached_and_not_passed() {
        let limits = Limits::default();
        let judge = |processes, factor| limits.exceeded_by(Usage { processes, ..Usage::default() }, factor);
        assert_eq!([judge(4096, 1), judge(4097, 1), judge(4097, CEILING)], [None, Some(Breach::Processes), None]);
    }
}
