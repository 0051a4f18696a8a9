//! Polling. Every server looks for repositories that are due, and the one that notes the poll first makes it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use interlock_store::{Repo, RepoId, clock};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::{Control, Result};

const POLLS_AT_ONCE: usize = 8;
/// A slower poll goes on without its slot, so that hosts which hang delay no others for long.
const SLOT_FOR: Duration = Duration::from_secs(5);
const SHORTEST_TICK: Duration = Duration::from_millis(50);
const LONGEST_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Schedule {
    interval: Duration,
    /// A server that starts polls everything: it may have missed webhooks, and its mirrors may be empty.
    started_at: DateTime<Utc>,
}

impl Schedule {
    fn is_due(self, repo: &RepoId, last: DateTime<Utc>, now: DateTime<Utc>) -> bool {
        // Each repository has a pace of its own, from 75 to 94 percent of the interval, so their polls drift apart.
        let percent = 75 + repo.as_str().bytes().map(u32::from).sum::<u32>() % 20;
        let pause = TimeDelta::from_std(self.interval / 100 * percent).unwrap_or(TimeDelta::MAX);
        // A poll that lies far ahead is from before the clock was set back.
        (now - last).abs() >= pause || (last < self.started_at && self.started_at <= now)
    }
}

/// What a server has begun for each repository, and not yet ended.
type Tasks = HashMap<RepoId, JoinHandle<()>>;

impl Control {
    /// Runs on every server until it is dropped. It also removes the mirrors of repositories that are gone.
    pub(crate) async fn poll_repositories(&self) {
        let schedule = Schedule { interval: self.settings.poll_interval, started_at: clock::now() };
        let (slots, mut tasks) = (Arc::new(Semaphore::new(POLLS_AT_ONCE)), Tasks::new());
        loop {
            tasks.retain(|_, task| !task.is_finished());
            if let Err(error) = self.begin_due(schedule, &slots, &mut tasks).await {
                error.log("cannot list the repositories to poll");
            }
            tokio::time::sleep((schedule.interval / 20).clamp(SHORTEST_TICK, LONGEST_TICK)).await;
        }
    }

    async fn begin_due(&self, schedule: Schedule, slots: &Arc<Semaphore>, tasks: &mut Tasks) -> Result<()> {
        // The disk is read first, since a repository's record is older than its mirror.
        let mut orphans = self.mirrored().await?;
        for (repo, last) in self.store.read().last_polls().await? {
            orphans.remove(&repo);
            if schedule.is_due(&repo, last, clock::now()) && !tasks.contains_key(&repo) {
                let (control, id, slots) = (self.clone(), repo.clone(), slots.clone());
                let poll = async move { log_failure(&id, "cannot poll", control.poll(&id, schedule, &slots).await) };
                tasks.insert(repo, tokio::spawn(poll));
            }
        }
        for repo in orphans {
            let (control, id) = (self.clone(), repo.clone());
            let erase = async move { log_failure(&id, "cannot remove a mirror", control.erase_mirror(&id).await) };
            tasks.entry(repo).or_insert_with(|| tokio::spawn(erase));
        }
        Ok(())
    }

    async fn poll(&self, id: &RepoId, schedule: Schedule, slots: &Semaphore) -> Result<()> {
        let slot = slots.acquire().await;
        let Some(repo) = self.take_poll(id, schedule).await? else { return Ok(()) };
        let mut both = std::pin::pin!(async {
            let (fetched, listed) =
                tokio::join!(self.sync(id), self.poll_forge(&repo, SLOT_FOR.min(schedule.interval)));
            fetched.and(listed)
        });
        if let Ok(result) = tokio::time::timeout(SLOT_FOR, &mut both).await {
            return result;
        }
        drop(slot);
        both.await
    }

    /// The repository as it was before. None if another server was first.
    async fn take_poll(&self, id: &RepoId, schedule: Schedule) -> Result<Option<Repo>> {
        let is_due = |repo: &Repo| schedule.is_due(id, repo.polled_at.unwrap_or(repo.created_at), clock::now());
        let Some(seen) = self.store.read().find(id).await?.filter(is_due) else { return Ok(None) };
        Ok(self.store.note_poll(&seen, clock::now()).await?.then_some(seen))
    }
}

fn log_failure(repo: &RepoId, what: &str, result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%repo, error = error.cause(), "{what}");
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn polls_are_spread_out_and_never_further_apart_than_the_interval() {
        let at = |seconds: i64| DateTime::UNIX_EPOCH + TimeDelta::seconds(seconds);
        let schedule = Schedule { interval: Duration::from_secs(100), started_at: at(1000) };
        let pause = |number: u32| {
            let repo = RepoId::given(&format!("repo-{number}"));
            (0..200).find(|seconds| schedule.is_due(&repo, at(2000), at(2000 + seconds))).unwrap()
        };
        let pauses: BTreeSet<i64> = (100..1000).map(pause).collect();
        assert_eq!(pauses, (75..95).collect());

        let repo = RepoId::given("repo-1");
        assert!(schedule.is_due(&repo, at(999), at(1000)), "the server has just started");
        assert!(schedule.is_due(&repo, at(5000), at(2000)), "the clock was set back");
        assert!(!schedule.is_due(&repo, at(500), at(501)), "it has been polled since the clock was set back");
    }
}
