//! What an organization may use.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Urgency;

const UNITS: [(&str, u64); 5] = [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10), ("B", 1)];

/// Null means no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Quota {
    /// Jobs at once, in all pools together.
    pub jobs: Option<u32>,
    /// States, plans, reviews and logs, as they are stored.
    pub bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub jobs: u32,
    pub bytes: u64,
}

/// Why a quota keeps a job from starting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Shortage {
    #[error("The organization's quota is 0 jobs at once. Ask an administrator of the installation to raise it.")]
    Suspended,
    #[error("The organization runs as many jobs at once as its quota allows, which is {0}.")]
    Jobs(u32),
    #[error(
        "The organization stores {stored}, and its quota is {allowed}. Ask an administrator of the installation to raise it."
    )]
    Storage { stored: Size, allowed: Size },
}

/// A number of bytes, as people write it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size(pub u64);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a size. Give one such as 500MiB or 1.5TiB.")]
pub struct SizeError(String);

impl Quota {
    /// Storage never stops an apply: its plan is stored already, and its state is always taken.
    pub fn admit(self, usage: Usage, urgency: Urgency) -> Result<(), Shortage> {
        if urgency != Urgency::Apply {
            self.has_room(usage.bytes)?;
        }
        match self.jobs {
            Some(0) => Err(Shortage::Suspended),
            Some(jobs) if usage.jobs >= jobs => Err(Shortage::Jobs(jobs)),
            _ => Ok(()),
        }
    }

    pub fn has_room(self, stored: u64) -> Result<(), Shortage> {
        match self.bytes {
            Some(allowed) if stored >= allowed => {
                Err(Shortage::Storage { stored: Size(stored), allowed: Size(allowed) })
            }
            _ => Ok(()),
        }
    }
}

impl Shortage {
    pub fn needs_a_person(self) -> bool {
        !matches!(self, Shortage::Jobs(_))
    }
}

impl Size {
    /// In words that read back as the same number.
    pub fn exactly(self) -> String {
        let (unit, bytes) = UNITS.into_iter().find(|(_, bytes)| self.0.is_multiple_of(*bytes)).unwrap_or(("B", 1));
        format!("{} {unit}", self.0 / bytes)
    }
}

impl FromStr for Size {
    type Err = SizeError;

    /// `2G`, `2Gi`, `2GB` and `2 GiB` are all the same.
    fn from_str(text: &str) -> Result<Size, SizeError> {
        let number = text.trim().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = text.trim()[number.len()..].to_ascii_uppercase();
        let unit = UNITS.iter().find(|(name, _)| matches!(unit.strip_prefix(&name[..1]), Some("" | "I" | "B" | "IB")));
        let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, (_, bytes))| number * *bytes as f64);
        let bytes = bytes.filter(|bytes| (0.0..i64::MAX as f64).contains(bytes));
        bytes.map(|bytes| Size(bytes.round() as u64)).ok_or_else(|| SizeError(text.to_owned()))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, bytes) = UNITS.into_iter().find(|(_, bytes)| *bytes <= self.0).unwrap_or(("B", 1));
        write!(f, "{} {unit}", (self.0 as f64 / bytes as f64 * 10.0).round() / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_count_against_every_job_and_bytes_against_all_but_applies() {
        let quota = Quota { jobs: Some(2), bytes: Some(100) };
        let admit = |jobs, bytes, urgency| quota.admit(Usage { jobs, bytes }, urgency);
        assert_eq!(admit(1, 99, Urgency::Plan), Ok(()));
        assert_eq!(admit(2, 0, Urgency::Apply), Err(Shortage::Jobs(2)));
        assert!(admit(0, 100, Urgency::Check).unwrap_err().needs_a_person());
        assert_eq!(admit(1, 100, Urgency::Apply), Ok(()));
        assert_eq!(Quota::default().admit(Usage { jobs: u32::MAX, bytes: u64::MAX }, Urgency::Plan), Ok(()));
    }

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [("0B", 0), ("513 B", 513), (" 1.5 gib ", 3 << 29), ("20GB", 20 << 30), ("2G", 2 << 30)] {
            assert_eq!(text.parse(), Ok(Size(bytes)), "{text}");
            assert_eq!(Size(bytes).exactly().parse(), Ok(Size(bytes)), "{text}");
        }
        for text in ["", "GB", "-1GB", "5 apples", "20", "inf B", "NaN B", "1e30B", "1,5GB"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
        assert_eq!([0, 1023, 3 << 29].map(|bytes| Size(bytes).to_string()), ["0 B", "1023 B", "1.5 GiB"]);
    }
}
