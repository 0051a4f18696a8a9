//! Runs the engine's commands for one job.

mod environment;
mod installation;
mod process;
mod strays;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

pub use environment::settings;
pub use installation::{Engines, Installation, find_engine};
use interlock_config::Engine;
use interlock_protocol::runner::Job;
use process::{Output, Process, Sent};
pub use strays::end_processes;

use crate::halt::{FREE_DISK_SPACE, Halt};
use crate::log::JobLog;
use crate::orders::JobOrders;
use crate::site::Site;

/// A plan has nothing to save, and must not hold up the next one.
const PLAN_PATIENCE: Duration = Duration::from_secs(3);

/// For a command that no order can stop.
const LONGEST_UNATTENDED: Duration = Duration::from_secs(120);

/// One command of the engine.
pub struct Invocation {
    directory: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

/// How an engine ended of its own accord.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success,
    Failure,
}

pub struct EngineRunner<'a> {
    installation: Installation,
    environment: RefCell<BTreeMap<OsString, OsString>>,
    hides_relay: Cell<bool>,
    marker: String,
    orders: &'a JobOrders,
    log: &'a JobLog,
}

impl Invocation {
    pub fn new(directory: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
        Invocation { directory: directory.to_owned(), arguments: Vec::new(), environment: Vec::new() }.with(arguments)
    }

    pub fn with(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// For this command alone. It wins over the job's environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Invocation {
        self.environment.push((name.into(), value.into()));
        self
    }
}

impl<'a> EngineRunner<'a> {
    pub fn new(
        installation: Installation,
        job: &Job,
        site: &Site,
        relay_address: &str,
        orders: &'a JobOrders,
        log: &'a JobLog,
    ) -> EngineRunner<'a> {
        let environment = environment::for_job(std::env::vars_os(), job, site, relay_address);
        EngineRunner {
            installation,
            environment: RefCell::new(environment.into_iter().collect()),
            hides_relay: Cell::new(false),
            marker: site.marker.clone(),
            orders,
            log,
        }
    }

    pub fn version(&self) -> &str {
        &self.installation.version
    }

    /// For every command from now on.
    pub fn set_env(&self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.environment.borrow_mut().insert(name.into(), value.into());
    }

    /// Whether the commands from now on are kept from knowing the relay.
    pub fn hide_relay(&self, hidden: bool) {
        self.hides_relay.set(hidden);
    }

    /// Runs a command that changes no infrastructure, and logs its output.
    pub async fn run(&self, invocation: Invocation) -> Result<Exit, Halt> {
        self.run_harmless(invocation, Output::Logged).await.map(|(exit, _)| exit)
    }

    /// Gives a command's standard output instead of logging it. None when the command fails.
    pub async fn capture(&self, invocation: Invocation) -> Result<Option<Vec<u8>>, Halt> {
        let (exit, output) = self.run_harmless(invocation, Output::Captured).await?;
        Ok((exit == Exit::Success).then_some(output))
    }

    /// Like [`EngineRunner::capture`], for what must be read even after the job was told to stop.
    pub async fn capture_despite_orders(&self, invocation: Invocation) -> Result<Option<Vec<u8>>, Halt> {
        let orders = JobOrders::default();
        let process =
            Process::spawn(self.command(invocation), Output::Captured).map_err(Halt::io("start the engine"))?;
        let give_up = async {
            tokio::time::sleep(LONGEST_UNATTENDED).await;
            orders.interrupt();
            std::future::pending().await
        };
        let ending = tokio::select! {
            ending = process.supervise(&self.marker, &orders, self.log, Some(PLAN_PATIENCE)) => ending,
            never = give_up => never,
        };
        let ending = ending.map_err(Halt::io("watch the engine"))?;
        Ok(ending.status.success().then_some(ending.captured))
    }

    /// Starts an apply. After an error, nothing ran.
    pub fn start(&self, invocation: Invocation) -> Result<Process, Halt> {
        self.spawn(invocation, Output::Logged)
    }

    /// Waits for an apply however long it takes, also after an interrupt.
    pub async fn see_through(&self, process: Process) -> Result<Exit, Halt> {
        self.supervise(process, None).await.map(|(exit, _)| exit)
    }

    /// The last command's own errors, and what to do about them.
    pub fn explain_failure(&self, command: &str, usual_next_step: &str) -> String {
        let (engine, errors) = (self.installation.engine, self.log.errors());
        let next_step = particular_next_step(&errors, engine).unwrap_or_else(|| usual_next_step.to_owned());
        let errors = if errors.is_empty() { "It gave no reason." } else { &errors };
        format!("{engine} {command} failed.\n\n{errors}\n\n{next_step}")
    }

    /// However such a command ends once it is told to stop, nothing is lost with it.
    async fn run_harmless(&self, invocation: Invocation, output: Output) -> Result<(Exit, Vec<u8>), Halt> {
        let result = self.supervise(self.spawn(invocation, output)?, Some(PLAN_PATIENCE)).await;
        self.orders.check().and(result)
    }

    fn spawn(&self, invocation: Invocation, output: Output) -> Result<Process, Halt> {
        self.orders.check()?;
        Process::spawn(self.command(invocation), output).map_err(Halt::io("start the engine"))
    }

    fn command(&self, invocation: Invocation) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.installation.path);
        command.args(invocation.arguments).current_dir(invocation.directory);
        let mut given = self.environment.borrow().clone();
        given.retain(|name, _| !(self.hides_relay.get() && environment::is_for_relay(name)));
        command.env_clear().envs(given).envs(invocation.environment);
        command
    }

    async fn supervise(&self, process: Process, patience: Option<Duration>) -> Result<(Exit, Vec<u8>), Halt> {
        let ending = process.supervise(&self.marker, self.orders, self.log, patience).await;
        let ending = ending.map_err(|error| Halt::Lost(format!("The runner lost track of the engine: {error}.")))?;
        Ok((judge(ending.status, ending.sent)?, ending.captured))
    }
}

/// The exit status alone decides, since old versions leave no sign of failure in their output.
fn judge(status: ExitStatus, sent: Sent) -> Result<Exit, Halt> {
    match (status.code(), sent) {
        (Some(0), _) => Ok(Exit::Success),
        (Some(1), Sent::Nothing) => Ok(Exit::Failure),
        (Some(1), Sent::Interrupt) => Err(Halt::Stopped),
        (_, Sent::Kill) => Err(Halt::Lost("The engine was killed on request.".to_owned())),
        (Some(code), _) => Err(Halt::Lost(format!("The engine crashed with exit status {code}; see the run's log."))),
        (None, _) => Err(Halt::Lost(format!(
            "The engine was ended by signal {}; check whether the runner's machine ran out of memory.",
            status.signal().unwrap_or_default()
        ))),
    }
}

fn particular_next_step(errors: &str, engine: Engine) -> Option<String> {
    // The engine wraps its lines.
    let errors = errors.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if errors.contains("no space left on device") || errors.contains("quota exceeded") && errors.contains("disk") {
        Some(FREE_DISK_SPACE.to_owned())
    } else if errors.contains("checksums") && errors.contains("lock file") {
        let platform = environment::platform();
        Some(format!("Run `{engine} providers lock -platform={platform}`, and commit .terraform.lock.hcl."))
    } else if errors.contains("state file is encrypted") {
        Some("OpenTofu encrypted this state, which Interlock does not support. Have it write the state unencrypted, then plan again.".to_owned())
    } else if errors.contains("error acquiring the state lock") {
        Some(format!(
            "Something else holds the backend's lock. If it is dead, release the lock with `{engine} force-unlock ID`, then plan again."
        ))
    } else if errors.contains("ephemeral variable was not set during planning") {
        Some("Give that variable a value with `--phase plan` too, then plan again.".to_owned())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p7_only_an_orderly_exit_has_a_known_outcome() {
        let exit = |code: i32| ExitStatus::from_raw(code << 8);
        let killed = ExitStatus::from_raw(9);
        assert_eq!(judge(exit(0), Sent::Interrupt), Ok(Exit::Success));
        assert_eq!(judge(exit(1), Sent::Nothing), Ok(Exit::Failure));
        assert_eq!(judge(exit(1), Sent::Interrupt), Err(Halt::Stopped));
        let unknown =
            [(exit(11), Sent::Nothing), (exit(1), Sent::Kill), (killed, Sent::Interrupt), (killed, Sent::Kill)];
        for (status, sent) in unknown {
            assert!(matches!(judge(status, sent), Err(Halt::Lost(_))), "{status} after {sent:?}");
        }
    }

    #[test]
    fn known_errors_get_their_own_next_step() {
        let next_step = |errors| particular_next_step(errors, Engine::Tofu);
        assert_eq!(next_step("write x: no space\nleft on device").as_deref(), Some(FREE_DISK_SPACE));
        assert!(next_step("doesn't match the checksums in the lock\nfile").unwrap().contains("tofu providers lock"));
        assert_eq!(next_step("Unsupported argument"), None);
    }
}
