//! Queues the checks that are due.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use interlock_rules::drift::checks::{Candidate, OpenCheck, choose, next_due};
use interlock_rules::run::RunStatus;
use interlock_store::OrgId;
use interlock_store::clock;
use interlock_store::drift::checks::{Check, Checked};
use interlock_store::uses::Feature;

use super::schedules::{Parsed, Schedules};
use crate::{Control, Result, Stage};

const TICK: Duration = Duration::from_secs(1);
/// An organization in which nothing is due is read again after this long, since its workspaces or schedules may change.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(10);
const READ_AGAIN_PER_TICK: usize = 5;

/// What was learnt of each organization, so that a tick reads the workspaces of only a few.
#[derive(Default)]
struct Agenda(HashMap<OrgId, Entry>);

struct Entry {
    read_at: Instant,
    next_due: Option<DateTime<Utc>>,
}

impl Agenda {
    /// The `at_once` whose checks have waited longest, and some of those that were read longest ago.
    fn due_for_reading(&mut self, mut orgs: Vec<OrgId>, at_once: usize, now: DateTime<Utc>) -> BTreeSet<OrgId> {
        orgs.sort_unstable();
        self.0.retain(|org, _| orgs.binary_search(org).is_ok());
        let mut due: Vec<_> = self.0.iter().filter_map(|(org, entry)| Some((entry.next_due?, org))).collect();
        due.sort_unstable();
        let due = due.into_iter().take_while(|(at, _)| *at <= now).take(at_once).map(|(_, org)| org.clone());
        let read_at = |org: &OrgId| self.0.get(org).map(|entry| entry.read_at);
        orgs.retain(|org| read_at(org).is_none_or(|at| at.elapsed() >= READ_AGAIN_AFTER));
        orgs.sort_by_key(read_at);
        due.chain(orgs.into_iter().take(READ_AGAIN_PER_TICK)).collect()
    }
}

impl Control {
    /// Runs until it is dropped.
    pub(crate) async fn schedule_checks(&self) {
        let (mut parsed, mut agenda) = (Parsed::default(), Agenda::default());
        loop {
            let (now, mut results) = (clock::now(), Vec::new());
            if self.uses(Feature::Checks) {
                results = vec![self.end_late_checks(now).await, self.clear_ended_checks().await];
            }
            if self.uses(Feature::CheckSchedules) && self.is_before(Stage::Draining) {
                results.push(self.queue_due_checks(&mut parsed, &mut agenda, now).await);
            }
            results.into_iter().filter_map(Result::err).for_each(|error| error.log("cannot tend the drift checks"));
            tokio::time::sleep(TICK).await;
        }
    }

    async fn queue_due_checks(&self, parsed: &mut Parsed, agenda: &mut Agenda, now: DateTime<Utc>) -> Result<()> {
        let (db, at_once) = (self.store.read(), self.settings.checks.at_once);
        let to_read = agenda.due_for_reading(db.orgs_with_check_schedules().await?, at_once, now);
        if to_read.is_empty() || !self.has_room_for_check(&db).await? {
            return Ok(());
        }
        let mut orgs = Vec::new();
        for org in to_read {
            orgs.push((Schedules::load(&db, &org, parsed).await?, db.checked_workspaces(&org, None).await?, org));
        }
        let mut subjects: Vec<(&OrgId, &Checked)> = Vec::new();
        let mut candidates = Vec::new();
        for (schedules, workspaces, org) in &orgs {
            for checked in workspaces.iter().filter(|checked| checked.workspace.accepted_run.is_some()) {
                subjects.push((org, checked));
                candidates.push(Candidate {
                    workspace: checked.workspace.id.as_str(),
                    org: org.as_str(),
                    timetables: schedules.timetables(&checked.workspace),
                    past: checked.past,
                    is_applying: checked.workspace.holder_status.as_deref() == Some(&RunStatus::Applying),
                });
            }
        }
        let open = db.open_checks().await?;
        let chosen = choose(&candidates, &Vec::from_iter(open.iter().map(as_open)), at_once, now);
        for (org, seen) in subjects.into_iter().filter(|(_, seen)| chosen.contains(&seen.workspace.id.as_str())) {
            // One workspace's fault must not hold up the others.
            if let Err(error) = self.claim_due_check(org, seen).await {
                error.log(&format!("cannot queue a drift check of {}", seen.workspace.name));
            }
        }
        // One that must wait for an apply or for its own check goes to the back of the line.
        let turn = |one: &Candidate| {
            let is_free = !one.is_applying && open.iter().all(|check| check.workspace_id.as_str() != one.workspace);
            next_due(one.workspace, &one.timetables, one.past).map(|due| if is_free { due } else { due.max(now) })
        };
        for (_, _, org) in &orgs {
            let next_due = candidates.iter().filter(|one| one.org == org.as_str()).filter_map(turn).min();
            agenda.0.insert(org.clone(), Entry { read_at: Instant::now(), next_due });
        }
        Ok(())
    }

    /// Of several servers that find the same check due, only the first still sees the record that they all read.
    async fn claim_due_check(&self, org: &OrgId, seen: &Checked) -> Result<()> {
        let mut work = self.system_work(org, "drift").await?;
        let workspace = work.get(&seen.workspace.id).await?;
        let queued_at = work.check_record(&workspace.id).await?.map(|record| record.queued_at);
        if workspace.live_name.is_some() && queued_at == seen.past.map(|past| past.queued_at) {
            work.queue_drift_check(&workspace, None).await?;
        }
        work.commit().await
    }
}

fn as_open(check: &Check) -> OpenCheck<'_> {
    OpenCheck {
        workspace: check.workspace_id.as_str(),
        org: check.org_id.as_str(),
        queued_at: check.queued_at,
        has_started: check.started_at.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_reads_a_few_organizations_however_many_are_due() {
        let at = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let orgs: Vec<OrgId> = (0..100).map(|number| OrgId::given(&format!("org-{number:02}"))).collect();
        let mut agenda = Agenda::default();
        assert_eq!(agenda.due_for_reading(orgs.clone(), 2, at(0)).len(), READ_AGAIN_PER_TICK);
        for (org, seconds) in orgs.iter().rev().zip(10..) {
            agenda.0.insert(org.clone(), Entry { read_at: Instant::now(), next_due: Some(at(seconds)) });
        }
        assert!(agenda.due_for_reading(orgs.clone(), 2, at(9)).is_empty());
        assert_eq!(Vec::from_iter(agenda.due_for_reading(orgs.clone(), 2, at(1000))), orgs[98..]);
    }
}
