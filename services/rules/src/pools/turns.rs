//! Who gets a pool's next free slot.
//!
//! Organizations take turns, and each spends its turn on its most urgent run. An apply goes ahead of all turns, unless
//! its organization's last job was an apply too: otherwise 500 approvals would shut everyone else out.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::run::{RunKind, RunStatus};

/// What a run needs a runner for, most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Urgency {
    Apply,
    Plan,
    Preview,
    Check,
}

/// An organization's last job in a pool.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Turn {
    /// Rises with each job of the pool. Zero for an organization that never had one.
    pub number: i64,
    pub was_apply: bool,
}

/// One organization's waiting runs of one sort.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    pub urgency: Urgency,
    /// When the oldest began to wait.
    pub since: DateTime<Utc>,
    pub last_turn: Turn,
}

impl Urgency {
    pub fn of(status: RunStatus, kind: RunKind) -> Urgency {
        match (status, kind) {
            (RunStatus::Approved | RunStatus::Applying | RunStatus::Interrupted, _) => Urgency::Apply,
            (_, RunKind::Preview) => Urgency::Preview,
            (_, RunKind::Drift) => Urgency::Check,
            (_, RunKind::Tracked | RunKind::Destroy | RunKind::Refresh) => Urgency::Plan,
        }
    }
}

/// The order in which to look for a run that can start.
pub fn in_order<T>(mut lanes: Vec<T>, describe: impl Fn(&T) -> Lane) -> Vec<T> {
    lanes.sort_by_cached_key(|lane| {
        let Lane { urgency, since, last_turn } = describe(lane);
        let goes_ahead = urgency == Urgency::Apply && !last_turn.was_apply;
        (!goes_ahead, last_turn.number, urgency, since)
    });
    lanes
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Urgency::*;
    use super::*;

    /// The order in which one slot serves runs that were queued in the given order.
    fn served(queued: &[(char, Urgency)]) -> Vec<(char, Urgency)> {
        let mut waiting: Vec<(i64, (char, Urgency))> = (0..).zip(queued.iter().copied()).collect();
        let mut turns: HashMap<char, Turn> = HashMap::new();
        let mut served = Vec::new();
        for number in (1..).take(queued.len()) {
            waiting = in_order(waiting, |&(place, (org, urgency))| Lane {
                urgency,
                since: DateTime::from_timestamp(place, 0).unwrap(),
                last_turn: turns.get(&org).copied().unwrap_or_default(),
            });
            let (_, (org, urgency)) = waiting.remove(0);
            turns.insert(org, Turn { number, was_apply: urgency == Apply });
            served.push((org, urgency));
        }
        served
    }

    fn orgs(queued: &[(char, Urgency)]) -> String {
        served(queued).into_iter().map(|(org, _)| org).collect()
    }

    #[test]
    fn organizations_take_turns() {
        assert_eq!(orgs(&[vec![('a', Plan); 4], vec![('b', Plan); 2], vec![('c', Check)]].concat()), "abcabaa");
    }

    #[test]
    fn an_organization_spends_its_turn_on_what_is_most_urgent() {
        let in_urgency = [Apply, Plan, Preview, Check].map(|urgency| ('a', urgency));
        assert_eq!(served(&[Check, Preview, Plan, Apply].map(|urgency| ('a', urgency))), in_urgency);
    }

    #[test]
    fn an_apply_goes_ahead_of_the_turns_but_many_shut_nobody_out() {
        assert_eq!(orgs(&[vec![('a', Plan); 2], vec![('b', Apply); 4]].concat()), "bababb");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn nobody_waits_for_more_than_one_job_of_each_other(queued in prop::collection::vec((0..3_usize, 0..4_usize), 1..40)) {
            let queued: Vec<_> = queued.into_iter().map(|(org, sort)| (['a', 'b', 'c'][org], [Apply, Plan, Preview, Check][sort])).collect();
            let order = orgs(&queued);
            for org in ['a', 'b', 'c'] {
                let while_waiting = &order[..order.rfind(org).unwrap_or(0)];
                prop_assert!(while_waiting.split(org).all(|gap| gap.len() <= 2), "{order}");
            }
        }
    }
}
