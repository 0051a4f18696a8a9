//! `interlock confine`: the process that a job's commands descend from. Its standard input is the line to the runner.
//!
//! It confines not itself but a thread, which starts one command and ends. So the job can neither signal nor inspect
//! its keeper. With namespaces it is process 1 in them, and the process that made them only waits for it.

mod filter;
mod mounts;
mod namespaces;
mod rules;

use std::fmt::Display;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock_protocol::runner::Confinement;
use landlock::RulesetCreated;
use nix::sys::signal::{SigSet, Signal as Named};
use rustix::io::Errno;
use rustix::process::{self, DumpableBehavior, Pid, PidfdFlags, Resource, Rlimit, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

use super::Network;
use super::limits::CEILING;
use super::wire::{self, Ended, Entry, Launch, Order, Ready, Setup};
use crate::engine::family;

pub const INSIDE: &str = "inside";
const SWEEP_PATIENCE: Duration = Duration::from_secs(10);
/// The status of an engine that has failed.
const NOT_STARTED: i32 = 1 << 8;
/// Landlock knows ports and not hosts, and the well-known ports of other hosts stay closed.
const LOWEST_OPEN_PORT: u16 = 1024;

pub fn main(stage: fn(&Arc<UnixStream>) -> io::Result<()>) -> ExitCode {
    close_inherited_files();
    let Ok(line) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else { return ExitCode::FAILURE };
    let line = Arc::new(line);
    match stage(&line) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = wire::send(&line, &Ready::Err(error.to_string()), &[]);
            ExitCode::FAILURE
        }
    }
}

/// Whatever started the server may have left some open, and an open file needs no permission.
fn close_inherited_files() {
    let names = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let numbers: Vec<i32> = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    numbers.into_iter().filter(|number| *number > 2).for_each(|number| _ = nix::unistd::close(number));
}

pub fn enter(line: &Arc<UnixStream>) -> io::Result<()> {
    let (Entry { kind, network }, _) = wire::receive(line)?;
    process::setsid()?;
    // A service manager may signal every process, and an engine must be left to save its state.
    SigSet::from_iter([Named::SIGINT, Named::SIGTERM, Named::SIGHUP]).thread_block()?;
    // A machine that runs out of memory is to lose a job, not its runner.
    _ = std::fs::write("/proc/self/oom_score_adj", "500");
    if kind != Confinement::Namespaces {
        return keep(line);
    }
    namespaces::create(network)?;
    super::helper::command().arg(INSIDE).status().map(drop)
}

pub fn keep(line: &Arc<UnixStream>) -> io::Result<()> {
    let (setup, _) = wire::receive::<Setup>(line)?;
    let has_namespaces = setup.kind == Confinement::Namespaces;
    if has_namespaces {
        mounts::enter(&setup)?;
    }
    process::set_child_subreaper(Some(process::getpid()))?;
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let listeners = listen(&setup).map_err(cannot("listen on loopback"))?;
    let bonds = Bonds::new(&setup, &listeners)?;
    if setup.is_trial {
        bonds.confined(|| std::fs::read_dir(&setup.sight.slot).map_err(cannot("read the job's directory")))?;
    }
    limit(&setup)?;
    let gaps = if has_namespaces || !setup.is_trial { Vec::new() } else { rules::gaps(setup.network) };
    wire::send(line, &Ready::Ok(gaps), &listeners.iter().map(AsFd::as_fd).collect::<Vec<_>>())?;
    drop(listeners);

    let served = serve(line, &bonds);
    sweep().and(served)
}

/// The relay's, the proxy's and the local server's.
fn listen(setup: &Setup) -> io::Result<Vec<TcpListener>> {
    let has_own_loopback = setup.kind == Confinement::Namespaces && setup.network == Network::Proxy;
    // Its port is given, so it comes before those that the kernel chooses.
    let server = setup.local_server.filter(|_| has_own_loopback).map(TcpListener::bind);
    let any_port = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    [Some(any_port()), (setup.network == Network::Proxy).then(any_port), server].into_iter().flatten().collect()
}

/// What the kernel can enforce between two looks of the watchdog.
fn limit(setup: &Setup) -> io::Result<()> {
    let lower = |resource, most: u64| {
        let most = Some(process::getrlimit(resource).maximum.map_or(most, |maximum| maximum.min(most)));
        process::setrlimit(resource, Rlimit { current: most, maximum: most })
    };
    lower(Resource::Core, 0)?;
    lower(Resource::Fsize, setup.limits.disk.saturating_mul(CEILING))?;
    // Outside a user namespace, it would count all processes of the runner's user.
    if setup.kind == Confinement::Namespaces {
        lower(Resource::Nproc, setup.limits.processes.saturating_mul(CEILING))?;
    }
    Ok(())
}

/// Returns when the runner hangs up.
fn serve(line: &Arc<UnixStream>, bonds: &Bonds) -> io::Result<()> {
    let mut engine = None;
    while let Ok((order, files)) = wire::receive(line) {
        let signal = |signal| engine.iter().for_each(|engine| _ = process::pidfd_send_signal(engine, signal));
        match order {
            Order::Interrupt => signal(Signal::INT),
            Order::Kill => signal(Signal::KILL),
            Order::Run(launch) => engine = start(line, bonds, launch, files)?,
        }
    }
    Ok(())
}

/// Gives a handle that can never come to mean another process.
fn start(line: &Arc<UnixStream>, bonds: &Bonds, launch: Launch, files: Vec<OwnedFd>) -> io::Result<Option<OwnedFd>> {
    let output: [OwnedFd; 2] = files.try_into().map_err(|_| io::Error::other("a command came without its output"))?;
    let (mut errors, program) = (std::fs::File::from(output[1].try_clone()?), launch.program.clone());
    let id = match bonds.confined(move || launch.command(output).spawn()) {
        Ok(child) => Pid::from_child(&child),
        Err(error) => {
            let next_step = "If it needs files that a job does not see, give them to the runner with --job-read-path.";
            _ = writeln!(errors, "{} cannot be started in the sandbox: {error}. {next_step}", program.display());
            return wire::send(line, &Ended::Ok(NOT_STARTED), &[]).map(|()| None);
        }
    };
    let (engine, line) = (process::pidfd_open(id, PidfdFlags::empty())?, Arc::clone(line));
    std::thread::Builder::new().spawn(move || {
        let ended: Ended = reap_until(id).and_then(|status| sweep().map(|()| status)).map_err(|it| it.to_string());
        _ = wire::send(&line, &ended, &[]);
    })?;
    Ok(Some(engine))
}

fn reap_until(engine: Pid) -> io::Result<i32> {
    loop {
        match rustix::io::retry_on_intr(|| process::wait(WaitOptions::empty()))? {
            Some((id, status)) if id == engine => return Ok(status.as_raw()),
            _ => {}
        }
    }
}

/// Orphans become the keeper's children, so no process of the job is left when it has none.
fn sweep() -> io::Result<()> {
    let began = Instant::now();
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return Ok(()),
            Ok(Some(_)) => continue,
            _ if began.elapsed() > SWEEP_PATIENCE => return Err(io::Error::other("some of its processes do not end")),
            _ => kill_descendants()?,
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn kill_descendants() -> io::Result<()> {
    let own = process::getpid();
    if own.is_init() {
        // For process 1 of a namespace, this is every other process in it.
        _ = process::kill_process_group(own, Signal::KILL);
        return Ok(());
    }
    for (id, group) in family(None, own)?.into_iter().filter(|(id, _)| *id != own) {
        // A group also takes what its members have started since the list was made.
        let is_the_jobs = group != own && !group.is_init();
        _ = if is_the_jobs {
            process::kill_process_group(group, Signal::KILL)
        } else {
            process::kill_process(id, Signal::KILL)
        };
    }
    Ok(())
}

/// What binds each of the job's commands.
struct Bonds {
    rules: RulesetCreated,
    filters: [BpfProgram; 2],
}

impl Bonds {
    fn new(setup: &Setup, listeners: &[TcpListener]) -> io::Result<Bonds> {
        let rules = if setup.kind == Confinement::Namespaces {
            rules::beside_namespaces()
        } else {
            let own = listeners.iter().filter_map(|listener| listener.local_addr().ok());
            let server = setup.local_server.filter(|server| server.port() >= LOWEST_OPEN_PORT);
            rules::instead_of_namespaces(setup, own.chain(server).map(|address| address.port()))
        };
        let rules = rules.map_err(cannot("set up Landlock, which needs Linux 6.2"))?;
        Ok(Bonds { rules, filters: filter::programs(setup).map_err(cannot("set up seccomp"))? })
    }

    fn confined<T: Send>(&self, act: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        let confine = || {
            SigSet::empty().thread_set_mask()?;
            rustix::thread::set_no_new_privs(true)?;
            let none = CapabilitySet::empty();
            rustix::thread::set_capabilities(
                None,
                CapabilitySets { effective: none, permitted: none, inheritable: none },
            )?;
            self.rules.try_clone()?.restrict_self().map_err(cannot("apply Landlock"))?;
            self.filters.iter().try_for_each(|it| seccompiler::apply_filter(it)).map_err(cannot("apply seccomp"))?;
            act()
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, confine)?;
            thread.join().map_err(|_| io::Error::other("the sandbox failed"))?
        })
    }
}

/// For `map_err`. `task` completes "it cannot …".
fn cannot<E: Display>(task: impl Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("it cannot {task} ({error})"))
}
