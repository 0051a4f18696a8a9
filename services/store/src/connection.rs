//! What every statement passes through, so that both databases answer alike, and a silent one is not waited for.

mod home;
mod placeholders;

use std::cell::Cell;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use sea_orm::entity::prelude::async_trait::async_trait;
use sea_orm::{ConnectionTrait, DatabaseExecutor, DbBackend, DbErr, ExecResult, QueryResult, Statement, Value};

pub(crate) use self::home::{at_home, settle_here};
use crate::error::cut_off;

tokio::task_local! {
    static STATEMENTS: Cell<u64>;
}

/// Also gives how many statements `work` sent. Those of the tasks that it spawns are left out.
pub async fn count_statements<F: Future>(work: impl FnOnce() -> F) -> (F::Output, u64) {
    STATEMENTS.scope(Cell::new(0), async { (work().await, STATEMENTS.with(Cell::get)) }).await
}

pub(crate) struct Connection<'a> {
    pub executor: DatabaseExecutor<'a>,
    /// How long a statement may take.
    pub patience: Option<Duration>,
    has_failed: AtomicBool,
}

impl<'a> Connection<'a> {
    pub fn new(executor: DatabaseExecutor<'a>, patience: Option<Duration>) -> Connection<'a> {
        Connection { executor, patience, has_failed: AtomicBool::new(false) }
    }

    /// After a failed statement, PostgreSQL answers a commit with a rollback, and calls that a success.
    pub async fn commit(self) -> Result<(), DbErr> {
        let is_spoilt = self.get_database_backend() == DbBackend::Postgres && self.has_failed.into_inner();
        match self.executor {
            _ if is_spoilt => Err(cut_off("a statement of this transaction failed".to_owned())),
            DatabaseExecutor::OwnedTransaction(transaction) => within(self.patience, transaction.commit()).await,
            _ => Ok(()),
        }
    }

    async fn answer<T>(&self, answer: impl Future<Output = Result<T, DbErr>>) -> Result<T, DbErr> {
        _ = STATEMENTS.try_with(|count| count.set(count.get() + 1));
        within(self.patience, answer).await.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }
}

/// Gives up on an answer from over the network. SQLite has no network to lose.
pub(crate) async fn within<T>(
    patience: Option<Duration>,
    answer: impl Future<Output = Result<T, DbErr>>,
) -> Result<T, DbErr> {
    let answer = pin!(answer);
    let answer = at_home(answer);
    let Some(patience) = patience else { return answer.await };
    let silence = |_| Err(cut_off(format!("no answer within {} s", patience.as_secs())));
    // Dropped before `answer`, which then gives its connection back.
    let mut waiting = Waiting { is_answered: false };
    let answer = tokio::time::timeout(patience, answer).await;
    waiting.is_answered = answer.is_ok();
    answer.unwrap_or_else(silence)
}

static LAST_UNANSWERED: Mutex<Option<Instant>> = Mutex::new(None);

struct Waiting {
    is_answered: bool,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if !self.is_answered {
            *LAST_UNANSWERED.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        }
    }
}

/// Whether a statement was given up just now, so that a connection that comes back may be dead.
pub(crate) fn was_any_left_unanswered() -> bool {
    const JUST_NOW: Duration = Duration::from_secs(2);
    LAST_UNANSWERED.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|at| at.elapsed() < JUST_NOW)
}

#[async_trait]
impl ConnectionTrait for Connection<'_> {
    fn get_database_backend(&self) -> DbBackend {
        self.executor.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.answer(self.executor.execute_raw(fitted(statement))).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.answer(self.executor.execute_unprepared(sql)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.answer(self.executor.query_one_raw(fitted(statement))).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.answer(self.executor.query_all_raw(fitted(statement))).await
    }
}

fn fitted(mut statement: Statement) -> Statement {
    if statement.db_backend == DbBackend::Sqlite && statement.values.is_some() {
        statement.sql = placeholders::opaque(&statement.sql);
    }
    without_nul(statement)
}

/// PostgreSQL's text cannot hold NUL, which a name in a URL or an engine's error can. JSON has it escaped already.
fn without_nul(mut statement: Statement) -> Statement {
    for value in statement.values.iter_mut().flat_map(|values| &mut values.0) {
        if let Value::String(Some(text)) = value
            && text.contains('\0')
        {
            *text = text.replace('\0', "\u{fffd}");
        }
    }
    statement
}
