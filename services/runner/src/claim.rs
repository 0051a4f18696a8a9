//! Asks the server for jobs while there is room for them.

use std::sync::Arc;

use interlock_protocol::client::ClientError;
use interlock_protocol::runner::{Claim, Confinement, Farewell, Job, VERSION};
use tokio::task::{JoinError, JoinSet};

use crate::server::Backoff;
use crate::{Options, Runner, RunnerError, job};

const WAIT_SECONDS: u64 = 30;
/// A server that is stopping answers a claim at once, and is not to be asked in a tight loop.
const SHORTEST_WAIT: std::time::Duration = std::time::Duration::from_millis(50);

/// Returns once the runner drains or is refused, and its jobs have ended.
pub async fn run(runner: &Arc<Runner>, options: &Options) -> Result<(), RunnerError> {
    let confinement = runner.sandbox.confinement();

    let claim = Claim {
        protocol_version: VERSION,
        runner: options.name.clone(),
        wait_seconds: WAIT_SECONDS,
        confinement,
        slots: u32::try_from(options.jobs).unwrap_or(u32::MAX),
        work_root: (confinement != Confinement::Namespaces).then(|| runner.layout.top().display().to_string()),
    };
    let mut jobs = JoinSet::new();
    let mut result = Ok(());
    while !runner.drain.has_started() {
        if jobs.len() >= options.jobs {
            tokio::select! {
                Some(ended) = jobs.join_next() => note_panic(ended),
                () = runner.drain.started() => {}
            }
            continue;
        }
        match next_job(runner, &options.token, &claim).await {
            Ok(Some(job)) => _ = jobs.spawn_local(job::run(Arc::clone(runner), job)),
            Ok(None) => {}
            Err(error) => {
                result = Err(RunnerError::Refused(error));
                runner.drain.start();
            }
        }
    }
    while let Some(ended) = jobs.join_next().await {
        note_panic(ended);
    }
    result
}

/// Tells the server of the drain, which ends the waiting claim. If it does not hear, it notices the silence.
pub async fn leave(runner: &Runner, options: &Options) {
    runner.drain.started().await;
    let farewell = Farewell { runner: options.name.clone() };
    tokio::select! {
        _ = runner.server.leave(&options.token, &farewell) => {}
        () = runner.drain.out_of_patience() => {}
    }
}

/// None once the runner drains.
async fn next_job(runner: &Runner, token: &str, claim: &Claim) -> Result<Option<Job>, ClientError> {
    let mut backoff = Backoff::default();
    while !runner.drain.has_started() {
        let earliest_repeat = tokio::time::Instant::now() + SHORTEST_WAIT;
        // A job may be on its way when the drain starts, so the reply is still awaited for a while.
        let reply = tokio::select! {
            biased;
            reply = runner.server.claim(token, claim) => reply,
            () = runner.drain.out_of_patience() => break,
        };
        match reply {
            Ok(Some(job)) => return Ok(Some(job)),
            _ if runner.drain.has_started() => break,
            Ok(None) => {
                backoff = Backoff::default();
                tokio::time::sleep_until(earliest_repeat).await;
            }
            Err(error) if error.is_passing() => backoff.pause(&error).await,
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// A job that panics lets go of its spool, which is then adopted like that of a dead runner.
fn note_panic(ended: Result<(), JoinError>) {
    if let Err(error) = ended {
        tracing::error!(%error, "a job ended without its report");
    }
}
