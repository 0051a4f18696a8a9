//! Reading a run's log, also while it grows.

use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_protocol::api::{Log, LogQuery};
use interlock_protocol::runner::LogBatch;
use interlock_rules::access::Permission;
use interlock_rules::housekeeping::Part;
use interlock_store::{RunId, Signal};

use super::views::Wait;
use crate::{Actor, Control, Result};

const CHUNKS_PER_REPLY: u64 = 200;
const CHUNKS_PER_STEP_BACK: u64 = 16;

/// The end of a log, from the start of a line.
#[derive(Default)]
pub struct LogTail {
    pub text: String,
    /// Where a reader who follows the log goes on.
    pub next: i64,
    /// Text before it is left out.
    pub is_cut: bool,
    pub expired_at: Option<DateTime<Utc>>,
}

impl Control {
    pub async fn run_log_tail(&self, actor: &Actor, id: &str, bytes: usize) -> Result<LogTail> {
        let db = self.store.read();
        let (_, run) = actor.run(&db, id, Permission::Read).await?;
        let vault = self.store.vault(&run.org_id).await?;
        let (mut tail, mut before) = (LogTail::default(), i64::MAX);
        while tail.text.len() <= bytes {
            let chunks = db.log_chunks_before(&run.id, before, CHUNKS_PER_STEP_BACK).await?;
            if chunks.is_empty() {
                return Ok(LogTail { expired_at: db.expired_at(&run.id, Part::Log).await?, ..tail });
            }
            for chunk in chunks {
                let batch: LogBatch = vault.open_json(&log_purpose(&run.id, chunk.position), &chunk.body)?;
                tail.text.insert_str(0, &batch.text);
                (tail.next, before) = (tail.next.max(chunk.position), chunk.position);
            }
        }
        let within = &tail.text[tail.text.ceil_char_boundary(tail.text.len() - bytes)..];
        let lines = within.split_once('\n').map(|(_, lines)| lines).filter(|lines| !lines.is_empty());
        Ok(LogTail { text: lines.unwrap_or(within).to_owned(), next: tail.next, is_cut: true, expired_at: None })
    }

    pub async fn run_log(&self, actor: &Actor, id: &str, query: &LogQuery) -> Result<Log> {
        let mut first_seen = None;
        let has_news = |log: &Log| {
            let seen = (log.revision, log.settled);
            let is_revised = query.revision.is_some_and(|heard| heard != log.revision);
            is_revised || log.next != query.after || *first_seen.get_or_insert(seen) != seen
        };
        let signals = [Signal::Run(RunId::given(id)), Signal::Log(RunId::given(id))];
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
        let expired_at = if run.status.has_ended() { db.expired_at(&run.id, Part::Log).await? } else { None };
        Ok(Log {
            expired_at,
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
