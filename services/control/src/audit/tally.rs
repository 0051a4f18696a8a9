//! Bounds how many events refusals can add to a log. Beyond the bound they are counted, and the count becomes one event.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use chrono::{DateTime, TimeDelta, Utc};
use interlock_store::OrgId;

const WINDOW: TimeDelta = TimeDelta::hours(1);

/// Only accounts and members that exist are sources, so a stranger cannot make the tally grow.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    WrongPassword { person: String },
    Refusal { org: OrgId, actor: String },
}

#[derive(Default)]
pub(crate) struct Tally(Mutex<HashMap<Source, Window>>);

struct Window {
    since: DateTime<Utc>,
    seen: u64,
}

#[derive(Debug, PartialEq)]
pub(super) struct Unrecorded {
    pub source: Source,
    pub since: DateTime<Utc>,
    pub count: u64,
}

impl Source {
    fn events_per_window(&self) -> u64 {
        match self {
            Source::WrongPassword { .. } => 5,
            Source::Refusal { .. } => 100,
        }
    }
}

impl Tally {
    /// Counts one more, and tells whether it gets an event of its own.
    pub(super) fn admits(&self, source: Source, now: DateTime<Utc>) -> bool {
        let allowed = source.events_per_window();
        let mut windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let window = windows.entry(source).or_insert(Window { since: now, seen: 0 });
        window.seen += 1;
        window.seen <= allowed
    }

    /// Closes the windows that have ended.
    pub(super) fn close(&self, now: DateTime<Utc>) -> Vec<Unrecorded> {
        let mut windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let unrecorded = |(source, window): (Source, Window)| {
            let count = window.seen.saturating_sub(source.events_per_window());
            (count > 0).then_some(Unrecorded { source, since: window.since, count })
        };
        windows.extract_if(|_, window| window.since + WINDOW <= now).filter_map(unrecorded).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_becomes_a_few_events_and_a_count() {
        let (tally, since) = (Tally::default(), DateTime::UNIX_EPOCH);
        let source = |person: &str| Source::WrongPassword { person: person.to_owned() };
        assert_eq!((0..1000).filter(|_| tally.admits(source("ann"), since)).count(), 5);
        assert!(tally.admits(source("bo"), since));
        assert_eq!(tally.close(since + WINDOW / 2), []);
        assert_eq!(tally.close(since + WINDOW), [Unrecorded { source: source("ann"), since, count: 995 }]);
        assert!(tally.admits(source("ann"), since + WINDOW));
    }
}
