//! Finding the run whose turn it is. One query sums up the queue in lanes, and only a lane's head is read.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use interlock_protocol::runner;
use interlock_rules::pools::{self, Lane, Urgency};
use interlock_store::pools::{QueueLane, RunnerToken};
use interlock_store::{Db, OrgId};
use tokio::sync::OwnedMutexGuard;

use super::Seeker;
use super::lane::{Outcome, urgency};
use crate::pools::KeptSlot;
use crate::{Control, Result, Stage};

/// An organization whose claim hangs ties up no other claim for longer.
const TURNSTILE_WAIT: Duration = Duration::from_secs(5);

pub(super) enum Found {
    Job {
        job: Box<runner::Job>,
        has_more: bool,
    },
    /// The slot is kept for an apply whose branch is being fetched.
    Kept(KeptSlot),
    Nothing {
        is_left_to_others: bool,
    },
    /// This claim takes no job any more.
    Leaving,
}

/// Lets one search of this server at a time into an organization's lanes. The others would race it for the same run,
/// so they go on to the organization whose turn is next.
#[derive(Default)]
pub(crate) struct Turnstiles(Mutex<HashMap<OrgId, Arc<tokio::sync::Mutex<()>>>>);

impl Turnstiles {
    fn of(&self, org: &OrgId) -> Arc<tokio::sync::Mutex<()>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(org.clone()).or_default().clone()
    }
}

/// What one pass over the lanes met, if it found nothing.
#[derive(Default)]
struct Pass {
    is_left_to_others: bool,
    was_overtaken: bool,
    /// The first whose turnstile was taken.
    busy: Option<OrgId>,
}

impl Control {
    pub(super) async fn search(&self, seeker: &Seeker) -> Result<Found> {
        let db = self.store.read();
        let (mut entered, mut may_wait) = (None, true);
        while self.is_before(Stage::Draining) {
            let Some(token) = seeker.token_unless_leaving(&db).await? else { break };
            let mut pass = Pass::default();
            let lanes = self.open_lanes(&db, seeker, &token, &mut pass).await?;
            if let Some(found) = self.search_lanes(&lanes, seeker, entered.take(), &mut pass).await? {
                return Ok(found);
            }
            if pass.was_overtaken {
                may_wait = true;
                continue;
            }
            if let Some(org) = pass.busy.filter(|_| std::mem::take(&mut may_wait)) {
                let entry = tokio::time::timeout(TURNSTILE_WAIT, self.pools.turnstiles.of(&org).lock_owned()).await;
                entered = entry.ok().map(|entry| (org, entry));
                continue;
            }
            return Ok(Found::Nothing { is_left_to_others: pass.is_left_to_others });
        }
        Ok(Found::Leaving)
    }

    /// The lanes that the runner may take from now, in the order of their turns.
    async fn open_lanes(
        &self,
        db: &Db<'_>,
        seeker: &Seeker,
        token: &RunnerToken,
        pass: &mut Pass,
    ) -> Result<Vec<QueueLane>> {
        let mut lanes = db.lanes(&token.pool_id).await?;
        lanes.retain(|lane| lane.allowance.admit(urgency(lane)).is_ok());
        if lanes.iter().any(|lane| urgency(lane) == Urgency::Check) && !self.has_room_for_check(db).await? {
            lanes.retain(|lane| urgency(lane) != Urgency::Check);
        }
        let (own, others): (Vec<_>, Vec<_>) =
            lanes.into_iter().partition(|lane| token.tenancy(&seeker.runner).serves(&lane.org_id));
        pass.is_left_to_others = !others.is_empty();
        Ok(pools::in_order(own, |lane| Lane { urgency: urgency(lane), since: lane.since, last_turn: lane.last_turn() }))
    }

    async fn search_lanes(
        &self,
        lanes: &[QueueLane],
        seeker: &Seeker,
        entered: Option<(OrgId, OwnedMutexGuard<()>)>,
        pass: &mut Pass,
    ) -> Result<Option<Found>> {
        // Another claim is taking their turn, or has taken it.
        let mut passed = HashSet::new();
        for (place, lane) in lanes.iter().enumerate() {
            let org = &lane.org_id;
            if passed.contains(org) {
                continue;
            }
            let entry = self.pools.turnstiles.of(org).try_lock_owned();
            if entry.is_err() && entered.as_ref().is_none_or(|(own, _)| own != org) {
                passed.insert(org);
                pass.busy.get_or_insert_with(|| org.clone());
                continue;
            }
            let later = &lanes[place + 1..];
            let turn = later.iter().any(|other| other.org_id != *org).then(|| lane.last_turn());
            match self.search_lane(lane, seeker, turn).await? {
                Outcome::Found(Found::Job { job, has_more }) => {
                    let has_more = has_more || !later.is_empty() || !passed.is_empty() || pass.is_left_to_others;
                    return Ok(Some(Found::Job { job, has_more }));
                }
                Outcome::Found(Found::Nothing { is_left_to_others }) => pass.is_left_to_others |= is_left_to_others,
                Outcome::Found(found) => return Ok(Some(found)),
                Outcome::Overtaken => {
                    passed.insert(org);
                    pass.was_overtaken = true;
                }
            }
        }
        Ok(None)
    }
}
