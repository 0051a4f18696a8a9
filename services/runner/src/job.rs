//! One job, from its claim to its report.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use interlock_protocol::runner::{Custody, Instruction, Job, Report, Task};

use crate::delivery::{self, Outbox, Record, Spool};
use crate::disk::blocking;
use crate::engine::{EngineRunner, Installation};
use crate::halt::Halt;
use crate::log::JobLog;
use crate::relay::{Access, Relay};
use crate::sandbox::Vacancy;
use crate::server::JobLink;
use crate::site::{Site, Slot};
use crate::{Runner, apply, plan, telemetry};

/// What a plan and an apply both work with.
pub struct Context<'a> {
    pub runner: &'a Runner,
    pub job: Arc<Job>,
    pub link: &'a JobLink,
    pub spool: &'a Arc<Spool>,
    pub outbox: &'a Outbox,
    pub relay: &'a Relay,
    pub site: Site,
    pub log: &'a JobLog,
    pub engine: EngineRunner<'a>,
}

/// A job that is on record, and has no slot yet.
struct Attempt<'a> {
    runner: &'a Runner,
    job: &'a Arc<Job>,
    link: &'a JobLink,
    spool: &'a Arc<Spool>,
    outbox: &'a Outbox,
    log: &'a JobLog,
}

/// What a job needs before it can start.
struct Inputs {
    /// A plan's source, or an apply's artifact.
    archive: Bytes,
    state: Bytes,
    installation: Installation,
}

pub async fn run_traced(runner: Arc<Runner>, job: Job) {
    let span = telemetry::job_span(&job);
    span.around(run(runner, job)).await;
}

async fn run(runner: Arc<Runner>, job: Job) {
    tracing::info!(job = job.id, run = job.subject.run, workspace = job.workspace, phase = phase(&job), "job claimed");
    let link = JobLink::new(&runner.server, &job.id, &job.token);
    let job = Arc::new(job);
    let attend = async {
        tokio::join!(
            link.clone().keep_alive(job.heartbeat_millis.map(Duration::from_millis)),
            give_back_on_drain(&runner, &job, &link)
        );
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = attend => {}
        () = carry_out(&runner, &job, &link) => {}
    }
}

async fn give_back_on_drain(runner: &Runner, job: &Job, link: &JobLink) {
    if !is_apply(job) {
        runner.drain.started().await;
        link.orders.interrupt();
    }
}

async fn carry_out(runner: &Runner, job: &Arc<Job>, link: &JobLink) {
    let (vacancy, spool, inputs) = tokio::join!(
        runner.sandbox.start_keeper(),
        create_spool(runner, job),
        telemetry::step("prepare").of(fetch_inputs(runner, job, link)),
    );
    if spool.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
        return tracing::warn!(job = job.id, "this job was handed out before, and does not run again");
    }
    let spool = spool.map_err(Halt::io("keep a record of the job"));
    let (outbox, courier) = Outbox::open(&runner.layout, link, spool.as_ref().ok());
    let log = JobLog::new(&outbox, runner.sandbox.limits().log);
    log.secrets().learn(|secrets| crate::log::add_job_secrets(secrets, job));

    let work = async {
        let outcome = match (&spool, inputs, vacancy.map_err(Halt::io("start the job's sandbox"))) {
            (Ok(spool), Ok(inputs), Ok(vacancy)) => {
                Attempt { runner, job, link, spool, outbox: &outbox, log: &log }.work_in_slot(inputs, vacancy).await
            }
            (Err(halt), ..) => Err(halt.clone()),
            (_, Err(halt), _) | (.., Err(halt)) => Err(halt),
        };
        let is_given_back = runner.drain.has_started() && link.orders.heard().instruction == Instruction::Continue;
        let report = log.mask_report(conclude(outcome, is_apply(job), is_given_back));
        telemetry::note_report(job, &report);
        log.flush().await;
        outbox.close(report).await;
    };
    match delivery::deliver_during(work, courier, &runner.drain).await {
        Ok(()) => tracing::info!(job = job.id, "job reported"),
        Err(error) => tracing::warn!(job = job.id, %error, "the job's results stay in its spool"),
    }
}

async fn create_spool(runner: &Runner, job: &Job) -> io::Result<Arc<Spool>> {
    let (layout, record) = (runner.layout.clone(), Record::new(job)?);
    blocking(move || Spool::create(&layout, record).map(Arc::new)).await
}

async fn fetch_inputs(runner: &Runner, job: &Arc<Job>, link: &JobLink) -> Result<Inputs, Halt> {
    let download = async |part: &str| {
        link.insist(&runner.drain, &format!("fetch the {part}"), async || link.download(part).await).await
    };
    let (archive, state) =
        tokio::try_join!(download(if is_apply(job) { "artifact" } else { "source" }), download("state"))?;
    let installation = link.orders.unless_stopped(runner.engines.for_job(job, &archive)).await?;
    let received = state.clone();
    // The server has lost it, and will block the plan.
    let is_lost = state.is_empty() && !is_apply(job);
    if !is_lost && blocking(move || interlock_protocol::digest(&received)).await != job.state_digest {
        let error = "The state that the runner received is not the version that this run names. \
                     Check the server's storage, then plan again.";
        return Err(Halt::Failed(error.to_owned()));
    }
    Ok(Inputs { archive, state, installation })
}

impl Attempt<'_> {
    /// Whatever happens, the job's processes are ended and its files are gone when this returns.
    async fn work_in_slot(&self, inputs: Inputs, vacancy: Vacancy) -> Result<Report, Halt> {
        let name = self.job.slot();
        let slot = Slot::wait_for(&self.runner.layout, &name);
        let mut slot = self.link.orders.unless_stopped(slot).await?;
        let (spool, providers) = (Arc::clone(self.spool), Arc::clone(&self.runner.providers));
        let (site, slot) = blocking(move || (slot.occupy(&spool, providers.mirror()), slot)).await;
        let outcome = match site {
            Ok(site) => self.work_on_site(site, inputs, vacancy).await,
            Err(error) => Err(Halt::io("prepare the workspace's directory")(error)),
        };
        if let Err(error) = blocking(move || slot.vacate()).await {
            tracing::warn!(job = self.job.id, %error, "the workspace's directory could not be cleared");
        }
        outcome
    }

    async fn work_on_site(
        &self,
        mut site: Site,
        Inputs { archive, state, installation }: Inputs,
        vacancy: Vacancy,
    ) -> Result<Report, Halt> {
        let Attempt { runner, job, link, spool, outbox, log } = *self;
        let writes = is_apply(job) && job.custody == Custody::Managed;
        let access = if writes { Access::Write(outbox.clone()) } else { Access::Read };
        let cache = runner.providers.cache_of(job).map_err(Halt::io("open the provider cache"))?;
        let shared = vec![installation.path.clone(), cache];
        let shared = shared.into_iter().chain(runner.providers.mirror().map(Into::into)).collect();
        let (enclosure, listener) = runner
            .sandbox
            .enclose(vacancy, job, &mut site, shared)
            .await
            .map_err(Halt::io("set up the job's sandbox"))?;
        let relay = Relay::start(listener, &job.engine_password, state.clone(), access, log.secrets().clone())
            .map_err(Halt::io("serve the state to the engine"))?;
        log.learn_before_output(move |secrets| secrets.add_from_state(&state));
        let engine = EngineRunner::new(installation, job, &site, enclosure, relay.address(), &link.orders, log);
        let context = Context { runner, job: Arc::clone(job), link, spool, outbox, relay: &relay, site, log, engine };
        let work = async {
            match &job.task {
                Task::Plan { kind, options } => plan::run(&context, *kind, options, archive).await,
                Task::Apply { digest } => apply::run(&context, digest, archive).await,
            }
        };
        let outcome = crate::identity::with_tokens(&context, work).await;
        relay.stop().await;
        outcome
    }
}

/// An apply halts only before its engine starts: from then on, it makes its own report.
fn conclude(outcome: Result<Report, Halt>, is_apply: bool, is_given_back: bool) -> Report {
    match outcome {
        Ok(report) => report,
        Err(Halt::Failed(error) | Halt::Lost(error)) if is_apply => apply::never_started(&error),
        // What fails while the runner goes down says nothing about the configuration.
        Err(_) if is_given_back && !is_apply => Report::Released,
        Err(Halt::Stopped) => Report::Stopped,
        Err(Halt::Failed(error)) => Report::Failed { error },
        Err(Halt::Lost(error)) => Report::Lost { error },
    }
}

pub fn is_apply(job: &Job) -> bool {
    matches!(job.task, Task::Apply { .. })
}

pub fn phase(job: &Job) -> &'static str {
    if is_apply(job) { "apply" } else { "plan" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plan_is_given_back() {
        assert_eq!(conclude(Err(Halt::Stopped), false, true), Report::Released);
        assert_eq!(conclude(Err(Halt::Stopped), false, false), Report::Stopped);
        assert_eq!(conclude(Err(Halt::Stopped), true, true), Report::Stopped);
    }

    #[test]
    fn p7_an_apply_that_never_started_is_known_to_have_changed_nothing() {
        for halt in [Halt::Failed("No.".into()), Halt::Lost("No.".into())] {
            assert_eq!(conclude(Err(halt), true, true), apply::never_started("No."));
        }
    }
}
