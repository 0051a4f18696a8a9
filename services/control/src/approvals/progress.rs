//! How far a running apply is with each line. Once it has ended, its outcome tells, which the state has confirmed.

use std::collections::HashMap;

use interlock_protocol::api::approvals::{LineProgress, Step};
use interlock_protocol::runner::LogBatch;
use interlock_review::outcome::{ApplyEvent, Stage};
use interlock_review::{Action, Line};
use interlock_rules::access::Permission;
use interlock_rules::run::RunStatus;

use crate::runs::log_purpose;
use crate::{Actor, Control, Result};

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
        let (vault, mut events) = (self.store.vault(&run.org_id).await?, Vec::new());
        for chunk in db.log_chunks_of_job(&job.id).await? {
            events.extend(vault.open_json::<LogBatch>(&log_purpose(&run.id, chunk.position), &chunk.body)?.events);
        }
        Ok(follow(&review.lines, &events))
    }
}

/// One kind of operation at one address. Deposed objects share theirs, so several can be due.
#[derive(Clone, Copy, Default)]
struct Tally {
    due: usize,
    started: usize,
    completed: usize,
    errored: usize,
}

/// Lines that only change the state are left out, since the engine tells nothing of them.
pub(super) fn follow(lines: &[Line], events: &[ApplyEvent]) -> Vec<LineProgress> {
    let mut tallies: HashMap<(&str, &str), Tally> = HashMap::new();
    for line in lines {
        operations(line).iter().for_each(|(name, _)| tallies.entry((&line.address, name)).or_default().due += 1);
    }
    for event in events {
        let tally = tallies.entry((&event.address, &event.action)).or_default();
        match event.stage {
            Stage::Started => tally.started += 1,
            Stage::Completed => tally.completed += 1,
            Stage::Errored => tally.errored += 1,
        }
    }
    let progress = |line: &Line| {
        let heard: Vec<_> =
            operations(line).iter().map(|(name, doing)| (tallies[&(&*line.address, *name)], *doing)).collect();
        let (line_id, address) = (line.id.clone(), line.address.clone());
        (!heard.is_empty()).then(|| LineProgress { line_id, address, action: line.action, step: step(&heard) })
    };
    let mut all: Vec<LineProgress> = lines.iter().filter_map(progress).collect();
    all.sort_by_key(|line| line.step);
    all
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
