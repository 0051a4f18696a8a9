//! Seals each job from its host and its neighbours.
//!
//! A job gets one `enclosure`. In a sandbox, that is a `keeper`: this binary, started again, which shuts itself in
//! with the job's `view` of the files, starts each of the engine's commands, and ends whatever they leave. The runner
//! talks to it over the `wire`, is the job's way out to the network (`proxy`), and watches its `limits`.

mod cgroup;
mod egress;
mod enclosure;
mod grants;
mod helper;
#[cfg(target_os = "linux")]
mod keeper;
mod limits;
mod proxy;
mod usage;
mod view;
mod watchdog;
mod wire;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub(crate) use enclosure::{Child, Enclosure, Vacancy};
use interlock_protocol::runner::Confinement;
pub use limits::Limits;
use serde::{Deserialize, Serialize};
pub(crate) use view::Sight;
pub(crate) use watchdog::Watchdog;
pub(crate) use wire::Launch;

use crate::layout::Layout;
use crate::site;

pub(crate) const STRONGEST_FIRST: [Confinement; 2] = [Confinement::Namespaces, Confinement::Landlock];

/// Every path is absolute.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// Without one, the strongest that the machine allows.
    pub kind: Option<Confinement>,
    /// Jobs read the host's ordinary files, and write in its temporary directories.
    pub allow_local: bool,
    pub network: Network,
    pub writable: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    /// No job sees these, whatever else it is given.
    pub secrets: Vec<PathBuf>,
    /// A delegated cgroup without processes, in which each job gets its own.
    pub cgroup: Option<PathBuf>,
    pub limits: Limits,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Network {
    /// Only the relay, and HTTP and HTTPS through the runner.
    #[default]
    Proxy,
    /// Whatever the runner can reach.
    Host,
}

impl Options {
    /// Tries what was asked for by name, so that a server refuses to start rather than run no jobs.
    pub fn check(&self) -> Result<(), String> {
        if self.cgroup.is_some() {
            cgroup::prepare(self.cgroup.as_deref())?;
        }
        let Some(kind) = self.kind else { return Ok(()) };
        try_out(kind, self, &std::env::temp_dir()).map(drop).map_err(|error| impossible(kind, &error))
    }
}

pub(crate) struct Sandbox {
    kind: Confinement,
    options: Options,
    /// This binary, as it was found before any upgrade.
    program: PathBuf,
}

impl Sandbox {
    /// The error is for the runner's operator.
    pub(crate) fn new(options: &Options, layout: &Layout) -> Result<Sandbox, String> {
        let mut options = options.clone();
        options.secrets.push(layout.top().to_owned());
        options.cgroup = cgroup::prepare(options.cgroup.as_deref())?;
        let (kind, gaps) = match options.kind {
            Some(kind) => (kind, try_out(kind, &options, layout.top()).map_err(|error| impossible(kind, &error))?),
            None => strongest(&options, layout.top()),
        };
        tracing::info!(sandbox = %kind, has_cgroups = options.cgroup.is_some(), "jobs' sandbox chosen");
        for gap in gaps {
            tracing::warn!(sandbox = %kind, "{gap}");
        }
        Ok(Sandbox { kind, options, program: std::env::current_exe().unwrap_or_default() })
    }

    pub(crate) fn confinement(&self) -> Confinement {
        self.kind
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.options.limits
    }
}

fn strongest(options: &Options, directory: &Path) -> (Confinement, Vec<String>) {
    for kind in STRONGEST_FIRST {
        match try_out(kind, options, directory) {
            Ok(gaps) => return (kind, gaps),
            Err(error) => tracing::info!(sandbox = %kind, %error, "this sandbox is not possible here"),
        }
    }
    let gap = "no sandbox is possible here: jobs can read all that the runner can, so it serves one organization only";
    (Confinement::None, vec![gap.to_owned()])
}

/// Sets a sandbox up as for a job, and gives what this kernel leaves open in it.
pub(crate) fn try_out(kind: Confinement, options: &Options, directory: &Path) -> io::Result<Vec<String>> {
    if kind == Confinement::None {
        return Ok(Vec::new());
    } else if !cfg!(target_os = "linux") {
        return Err(io::Error::other("it needs Linux"));
    }
    let trial = tempfile::Builder::new().prefix("trial-").tempdir_in(directory)?;
    let slot = trial.path().canonicalize()?.join("slot");
    site::create_directories(&slot)?;
    let helper = helper::Helper::start(kind, options.network, None)?;
    let sight = grants::sight(kind, options, &slot, Vec::new());
    let setup = wire::Setup { is_trial: true, ..wire::Setup::new(kind, options, &sight) };
    Ok(helper.set_up(&setup)?.0)
}

fn impossible(kind: Confinement, error: &io::Error) -> String {
    format!(
        "The sandbox `{kind}` is not possible on this machine: {error}. With `--sandbox auto`, the runner takes the \
         strongest that is."
    )
}

/// `interlock confine`. No thread has been started.
pub fn enter(arguments: Vec<OsString>) -> ExitCode {
    match arguments.iter().filter_map(|argument| argument.to_str()).collect::<Vec<_>>()[..] {
        ["tunnel", proxy, host, port] => match proxy::tunnel(proxy, host, port) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("No connection to {host}:{port}: {error}");
                ExitCode::FAILURE
            }
        },
        #[cfg(target_os = "linux")]
        [] => keeper::main(keeper::enter),
        #[cfg(target_os = "linux")]
        [keeper::INSIDE] => keeper::main(keeper::keep),
        _ => ExitCode::FAILURE,
    }
}
