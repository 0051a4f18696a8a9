//! How much a job may use, and the words for one that uses more. It does no I/O.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// At so many times a limit, a job is no longer waited for.
pub const CEILING: u64 = 2;
const UNITS: [(&str, u32); 4] = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Limits {
    pub plan_time: Duration,
    pub apply_time: Duration,
    pub memory: Size,
    /// Each thread counts, as it does for the kernel.
    pub processes: u64,
    pub disk: Size,
    pub log: Size,
    /// How long an apply that a limit has interrupted may take to stop.
    pub grace: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            plan_time: Duration::from_hours(2),
            apply_time: Duration::from_hours(24),
            memory: Size(8 << 30),
            processes: 4096,
            disk: Size(10 << 30),
            log: Size(crate::log::MAX_LOG_BYTES as u64),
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
            (usage.memory, self.memory.0, Breach::Memory),
            (usage.processes, self.processes, Breach::Processes),
            (usage.disk, self.disk.0, Breach::Disk),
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
            Breach::Memory => (more(&self.memory, "of memory"), "Split the workspace", "job-memory"),
            Breach::Processes => {
                (more(&self.processes, "processes and threads"), "Start fewer at once", "job-processes")
            }
            Breach::Disk => (more(&self.disk, "of disk space"), "Have it write less", "job-disk"),
        };
        format!("The job {deed}, and was stopped. {remedy}, or ask the runner's operator to raise --{flag}.")
    }
}

/// A number of bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.into_iter().find(|(_, shift)| self.0.trailing_zeros() >= *shift) {
            Some((unit, shift)) => write!(formatter, "{} {unit}", self.0 >> shift),
            None => write!(formatter, "{} bytes", self.0),
        }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    /// `2G`, `2Gi`, `2GB` and `2 GiB` are all the same.
    fn from_str(text: &str) -> Result<Size, &'static str> {
        let text = text.trim().to_ascii_uppercase();
        let (number, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
        let is_meant = |name: &str| matches!(unit.trim().strip_prefix(&name[..1]), Some("" | "I" | "B" | "IB"));
        let shift = UNITS.into_iter().find(|(name, _)| is_meant(name)).map(|(_, shift)| shift);
        let bytes = number.parse::<u64>().ok().zip(shift).and_then(|(number, shift)| number.checked_mul(1 << shift));
        bytes
            .filter(|bytes| *bytes > 0)
            .map(Size)
            .ok_or("give a whole number above 0 and a unit, such as 512MiB or 8GiB")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_a_unit() {
        for text in ["2G", "2Gi", "2gb", " 2 GiB ", "2048MiB"] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), "2 GiB", "{text}");
        }
        for text in ["", "512", "0MiB", "1.5G", "-1G", "2 gallons", "99999999999T"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_limit_may_be_reached_and_not_passed() {
        let limits = Limits::default();
        let judge = |processes, factor| limits.exceeded_by(Usage { processes, ..Usage::default() }, factor);
        assert_eq!([judge(4096, 1), judge(4097, 1), judge(4097, CEILING)], [None, Some(Breach::Processes), None]);
    }
}
