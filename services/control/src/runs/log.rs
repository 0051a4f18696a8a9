//! Reading a run's log, also while it grows.

use std::time::Duration;

use interlock_protocol::api::{Log, LogQuery};
use interlock_protocol::runner::LogBatch;
use interlock_rules::access::Permission;
use interlock_store::{RunId, Signal};

use super::views::Wait;
use crate::{Actor, Control, Result};

const CHUNKS_PER_REPLY: u64 = 200;

impl Control {
    pub async fn run_log(&self, actor: &Actor, id: &str, query: &LogQuery) -> Result<Log> {
        let mut first_seen = None;
        let has_news = |log: &Log| {
            let seen = (log.revision, log.settled);
            let is_revised = query.revision.is_some_and(|heard| heard != log.revision);
            is_revised || log.next != query.after || *first_seen.get_or_insert(seen) != seen
        };
        let signals = [Signal::Run(RunId::given(id))];
        self.watch(
            &signals,
            Duration::from_secs(query.wait),
            async || self.log_after(actor, id, query.after).await,
            has_news,
        )
        .await
    }

    async fn log_after(&self, actor: &Actor, id: &str, after: i64) -> Result<Log> {
        let db = self.store.read();
        // The run first: if it has settled, the chunks that are read after it are all there are.
        let (workspace, run) = actor.run(&db, id, Permission::Read).await?;
        let settled = Wait::load(&db, &workspace, &run).await?.settled;
        let chunks = db.log_chunks(&run.id, after, CHUNKS_PER_REPLY).await?;
        let vault = self.store.vault(&run.org_id).await?;
        let mut text = String::new();
        for chunk in &chunks {
            text += &vault.open_json::<LogBatch>(&log_purpose(&run.id, chunk.position), &chunk.body)?.text;
        }
        Ok(Log {
            text,
            next: chunks.last().map_or(after, |chunk| chunk.position),
            settled: settled && (chunks.len() as u64) < CHUNKS_PER_REPLY,
            revision: run.revision,
        })
    }
}

pub(crate) fn log_purpose(run: &RunId, position: i64) -> String {
    format!("log chunk {position} of {run}")
}
