//! How far a running apply is with each line. Once it has ended, its outcome tells, which the state has confirmed.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use interlock_protocol::api::approvals::{LineProgress, Step};
use interlock_protocol::runner::LogBatch;
use interlock_review::outcome::{ApplyEvent, Stage};
use interlock_review::{Action, Line};
use interlock_rules::access::Permission;
use interlock_rules::run::RunStatus;
use interlock_store::JobId;

use crate::runs::log_purpose;
use crate::{Actor, Control, Result};

const CHUNKS_AT_ONCE: u64 = 200;
const MOST_BOOKMARKS: usize = 128;

/// How far this server has read the logs of the applies that were looked at last. Losing one costs a second reading.
#[derive(Default)]
pub(crate) struct Bookmarks(Mutex<HashMap<JobId, Bookmark>>);

/// It holds only numbers, which mean nothing without the run's review.
#[derive(Clone)]
struct Bookmark {
    position: i64,
    tallies: Vec<Tally>,
    placed_at: Instant,
}

/// What the engine has told so far of a review's lines.
pub(super) struct Follower<'a> {
    lines: &'a [Line],
    /// Where `tallies` has each address and kind of operation.
    places: HashMap<(&'a str, &'a str), usize>,
    tallies: Vec<Tally>,
}

/// One kind of operation at one address. Deposed objects share theirs, so several can be due.
#[derive(Clone, Copy, Default)]
struct Tally {
    due: u32,
    started: u32,
    completed: u32,
    errored: u32,
}

impl Control {
    /// Empty unless the run is applying.
    pub async fn run_progress(&self, actor: &Actor, id: &str) -> Result<Vec<LineProgress>> {
        let db = self.store.read();
        let (_, run) = actor.run(&db, id, Permission::Read).await?;
        if *run.status != RunStatus::Applying {
            return Ok(Vec::new());
        }
        let Some((job, review)) = db.newest_job(&run.id).await?.zip(self.stored_review(&db, &run).await?) else {
            return Ok(Vec::new());
        };
        let (vault, mut follower, mut position) =
            (self.store.vault(&run.org_id).await?, Follower::new(&review.lines), 0);
        if let Some(bookmark) = self.bookmarks.get(&job.id) {
            (position, follower.tallies) = (bookmark.position, bookmark.tallies);
        }
        // A piece takes the position after the last one that is stored, so none appears behind the bookmark.
        loop {
            let chunks = db.later_log_chunks(&job, position, CHUNKS_AT_ONCE).await?;
            for chunk in &chunks {
                position = chunk.position;
                follower.hear(&vault.open_json::<LogBatch>(&log_purpose(&run.id, position), &chunk.body)?.events);
            }
            if (chunks.len() as u64) < CHUNKS_AT_ONCE {
                break;
            }
        }
        let progress = follower.progress();
        self.bookmarks.put(job.id, Bookmark { position, tallies: follower.tallies, placed_at: Instant::now() });
        Ok(progress)
    }
}

impl Bookmarks {
    fn get(&self, job: &JobId) -> Option<Bookmark> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(job).cloned()
    }

    fn put(&self, job: JobId, bookmark: Bookmark) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.insert(job, bookmark);
        if all.len() > MOST_BOOKMARKS {
            let oldest = all.values().map(|bookmark| bookmark.placed_at).min();
            all.retain(|_, bookmark| Some(bookmark.placed_at) != oldest);
        }
    }
}

impl<'a> Follower<'a> {
    pub fn new(lines: &'a [Line]) -> Follower<'a> {
        let (mut places, mut tallies) = (HashMap::new(), Vec::new());
        for line in lines {
            for (name, _) in operations(line) {
                let place = *places.entry((line.address.as_str(), *name)).or_insert_with(|| {
                    tallies.push(Tally::default());
                    tallies.len() - 1
                });
                tallies[place].due += 1;
            }
        }
        Follower { lines, places, tallies }
    }

    pub fn hear(&mut self, events: &[ApplyEvent]) {
        for event in events {
            let Some(&place) = self.places.get(&(event.address.as_str(), event.action.as_str())) else { continue };
            let tally = &mut self.tallies[place];
            match event.stage {
                Stage::Started => tally.started += 1,
                Stage::Completed => tally.completed += 1,
                Stage::Errored => tally.errored += 1,
            }
        }
    }

    /// Lines that only change the state are left out, since the engine tells nothing of them.
    pub fn progress(&self) -> Vec<LineProgress> {
        let progress = |line: &Line| {
            let tally = |name: &str| self.tallies[self.places[&(line.address.as_str(), name)]];
            let heard: Vec<_> = operations(line).iter().map(|(name, doing)| (tally(name), *doing)).collect();
            let (line_id, address) = (line.id.clone(), line.address.clone());
            (!heard.is_empty()).then(|| LineProgress { line_id, address, action: line.action, step: step(&heard) })
        };
        let mut all: Vec<LineProgress> = self.lines.iter().filter_map(progress).collect();
        all.sort_by_key(|line| line.step);
        all
    }
}

fn operations(line: &Line) -> &'static [(&'static str, Step)] {
    match line.action {
        Action::Create => &[("create", Step::Creating)],
        Action::Update => &[("update", Step::Updating)],
        Action::Delete => &[("delete", Step::Destroying)],
        Action::Replace => &[("delete", Step::Destroying), ("create", Step::Creating)],
        Action::Forget | Action::Import | Action::Move | Action::Unknown => &[],
    }
}

fn step(heard: &[(Tally, Step)]) -> Step {
    if heard.iter().any(|(tally, _)| tally.errored > 0) {
        Step::Failed
    } else if heard.iter().all(|(tally, _)| tally.completed >= tally.due) {
        Step::Done
    } else if let Some((_, doing)) = heard.iter().find(|(tally, _)| tally.started > tally.completed) {
        *doing
    } else if heard.len() > 1 && heard.iter().any(|(tally, _)| tally.completed >= tally.due) {
        Step::HalfDone
    } else {
        Step::Waiting
    }
}
