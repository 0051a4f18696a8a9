//! A job's log: the engine's output as masked text for people, and as events for the audit log.

mod message;
mod pieces;
mod secrets;
#[cfg(test)]
mod tests;
mod text;
mod transcript;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use interlock_protocol::runner::Report;
use interlock_review::Secrets;
pub use secrets::{KnownSecrets, add_declared_secrets, add_job_secrets, add_plan_secrets};
use tokio::time::Instant;
use transcript::Transcript;
pub use transcript::{MAX_LOG_BYTES, Source};

use crate::delivery::Outbox;
use crate::disk::blocking;

/// A first line leaves at once. Those that follow within this time leave together.
const BATCH_INTERVAL: Duration = Duration::from_millis(100);

type Lesson = Box<dyn FnOnce(&mut Secrets) + Send>;

pub struct JobLog {
    outbox: Outbox,
    secrets: KnownSecrets,
    lessons: RefCell<Vec<Lesson>>,
    transcript: RefCell<Transcript>,
    quiet_until: Cell<Instant>,
}

impl JobLog {
    pub fn new(outbox: &Outbox, limit: u64) -> JobLog {
        JobLog {
            outbox: outbox.clone(),
            secrets: KnownSecrets::default(),
            lessons: RefCell::default(),
            transcript: RefCell::new(Transcript::within(limit)),
            quiet_until: Cell::new(Instant::now()),
        }
    }

    pub fn secrets(&self) -> &KnownSecrets {
        &self.secrets
    }

    /// Puts off a slow search for secrets until the engine has started, though before any of its output is read.
    pub fn learn_before_output(&self, lesson: impl FnOnce(&mut Secrets) + Send + 'static) {
        self.lessons.borrow_mut().push(Box::new(lesson));
    }

    pub async fn begin_command(&self) {
        let (secrets, lessons) = (self.secrets.clone(), self.lessons.take());
        if !lessons.is_empty() {
            blocking(move || secrets.learn(|secrets| lessons.into_iter().for_each(|lesson| lesson(secrets)))).await;
        }
        self.transcript.borrow_mut().forget_errors();
    }

    pub fn add_line(&self, source: Source, line: &str) {
        self.transcript.borrow_mut().add_line(source, line, &self.secrets.masker());
    }

    /// A line of the runner's own. It leaves once the next command has started, and so does not hold that up.
    pub fn add_remark(&self, line: &str) {
        self.add_line(Source::Output, line);
        self.transcript.borrow_mut().release_all(&self.secrets.masker());
    }

    pub async fn end_command(&self) {
        self.transcript.borrow_mut().release_all(&self.secrets.masker());
        self.flush().await;
    }

    /// When to call [`JobLog::flush`], if there is anything to send.
    pub fn next_flush(&self) -> Option<Instant> {
        self.transcript.borrow().has_batch().then(|| self.quiet_until.get())
    }

    pub async fn flush(&self) {
        let batches = self.transcript.borrow_mut().take_batches();
        for batch in batches {
            self.outbox.add_log(batch.text, batch.events).await;
        }
        self.quiet_until.set(Instant::now() + BATCH_INTERVAL);
    }

    /// The errors of the last command, masked and bounded.
    pub fn errors(&self) -> String {
        self.transcript.borrow().errors(&self.secrets.masker())
    }

    pub fn doubt(&self) -> Option<transcript::Doubt> {
        self.transcript.borrow().doubt
    }

    /// Hides what has become known as a secret since the error was put into words.
    pub fn mask_report(&self, mut report: Report) -> Report {
        if let Report::Failed { error } | Report::Lost { error } | Report::Planned { error: Some(error), .. } =
            &mut report
        {
            *error = text::presentable(error, &self.secrets.masker());
        }
        report
    }
}
