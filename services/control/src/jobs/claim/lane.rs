//! Trying the runs of one lane, those that have waited longest first.

use std::collections::HashSet;

use interlock_protocol::api::FreezeStatus;
use interlock_rules::pools::{Turn, Urgency};
use interlock_store::pools::{Candidate, QueueLane, Runner};
use interlock_store::{Db, Freeze, clock};

use super::search::Found;
use super::{Attempt, Seeker};
use crate::pools::Crew;
use crate::{Control, Error, Result};

/// The first nearly always starts.
const FIRST_PAGE: usize = 4;
const LATER_PAGES: usize = 500;

pub(super) enum Outcome {
    Found(Found),
    /// The queue is no longer as it was seen.
    Overtaken,
}

/// What rules out many applies of a lane at once. Each part is loaded when it is first needed.
#[derive(Default)]
struct Sieve {
    freezes: Option<Vec<Freeze>>,
    /// Where the runners of the pool work.
    roots: Option<Vec<Option<String>>>,
}

impl Control {
    /// With `turn`, nothing starts once the organization has had a later one.
    pub(super) async fn search_lane(&self, lane: &QueueLane, seeker: &Seeker, turn: Option<Turn>) -> Result<Outcome> {
        let (db, pool, kept_slots) = (self.store.read(), &seeker.runner.pool_id, &self.pools.kept_slots);
        let (is_apply, mut sieve) = (urgency(lane) == Urgency::Apply, Sieve::default());
        // A fetch that is too old for one approval is too old for the later ones.
        let mut unfetched = HashSet::new();
        let (mut skip, mut limit, mut is_left_to_others) = (0, FIRST_PAGE, false);
        loop {
            let page = db.candidates(pool, lane, skip, limit).await?;
            for (place, candidate) in page.iter().enumerate() {
                if unfetched.contains(&candidate.repo_id) {
                    continue;
                }
                if is_apply {
                    if kept_slots.is_seen_to(candidate, self.store.has_standby(pool))
                        || sieve.is_frozen(&db, lane, candidate).await?
                    {
                        continue;
                    }
                    if sieve.belongs_elsewhere(&db, lane, &seeker.runner, candidate).await? {
                        is_left_to_others = true;
                        continue;
                    }
                }
                let Some(seen) = db.run_records(&candidate.id).await?.filter(|seen| seen.run.status == lane.status)
                else {
                    return Ok(Outcome::Overtaken);
                };
                match self.try_to_start(&seen, seeker, turn, candidate.may_be_frozen).await {
                    Ok(Attempt::Started(job)) => {
                        let has_more = place + 1 < page.len() || page.len() == limit || is_left_to_others;
                        return Ok(Outcome::Found(Found::Job { job, has_more }));
                    }
                    Ok(Attempt::Overtaken) => return Ok(Outcome::Overtaken),
                    Ok(Attempt::AwaitsFetch(repo)) => {
                        if is_apply && let Some(slot) = kept_slots.keep(&repo, self.store.has_standby(pool)) {
                            return Ok(Outcome::Found(Found::Kept(slot)));
                        }
                        unfetched.insert(repo.id);
                    }
                    Ok(Attempt::CannotStart) => {}
                    // Damage does not pass.
                    Err(Error::Conflict(why)) => self.fail_unstarted(&seen.run, why).await?,
                    Err(error @ (Error::DiskFull | Error::Unavailable { .. })) => return Err(error),
                    // A repeat of this claim, on another connection, has its job already.
                    Err(_) if db.find(&seeker.job).await?.is_some() => return Ok(Outcome::Found(Found::Leaving)),
                    // One run's fault must not hold up the others.
                    Err(error) => tracing::error!(run = %candidate.id, error = error.cause(), "cannot start a job"),
                }
            }
            if page.len() < limit {
                return Ok(Outcome::Found(Found::Nothing { is_left_to_others }));
            }
            (skip, limit) = (skip + limit, LATER_PAGES);
        }
    }
}

impl Sieve {
    async fn is_frozen(&mut self, db: &Db<'_>, lane: &QueueLane, candidate: &Candidate) -> Result<bool> {
        if !candidate.may_be_frozen || candidate.had_glass {
            return Ok(false);
        }
        let now = clock::now();
        if self.freezes.is_none() {
            self.freezes = Some(db.standing_freezes(&lane.org_id, now).await?);
        }
        let mut active = self.freezes.iter().flatten().filter(|freeze| freeze.status(now) == FreezeStatus::Active);
        Ok(active.any(|freeze| freeze.covers(&candidate.workspace_id, &candidate.labels)))
    }

    /// A plan holds only at the path where it was made, so its apply is left to a runner that works there.
    async fn belongs_elsewhere(
        &mut self,
        db: &Db<'_>,
        lane: &QueueLane,
        runner: &Runner,
        candidate: &Candidate,
    ) -> Result<bool> {
        if candidate.work_root == runner.work_root {
            return Ok(false);
        }
        if self.roots.is_none() {
            let crew = Crew::load(db, &runner.pool_id).await?;
            self.roots = Some(crew.online_for(&lane.org_id).map(|other| other.work_root.clone()).collect());
        }
        Ok(self.roots.iter().flatten().any(|root| *root == candidate.work_root))
    }
}

pub(super) fn urgency(lane: &QueueLane) -> Urgency {
    Urgency::of(*lane.status, *lane.kind)
}
