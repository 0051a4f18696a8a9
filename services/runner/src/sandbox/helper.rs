//! The runner's hold on a keeper. All of it blocks.

use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use interlock_protocol::runner::Confinement;
use rustix::process::Pid;

use super::Network;
use super::cgroup::Cgroup;
use super::wire::{self, Ended, Entry, Launch, Order, Ready, Setup};

const SETUP_PATIENCE: Duration = Duration::from_secs(60);

/// When this is dropped, or the runner dies, the keeper kills what it keeps and ends.
pub struct Helper {
    /// It leads a session and a process group, and all of the job descends from it.
    pub id: Pid,
    pub line: Line,
    remains: Option<(Child, Option<Cgroup>)>,
}

#[derive(Clone)]
pub struct Line(Arc<UnixStream>);

/// `interlock confine`, from the very file that is running, even if an upgrade has replaced it.
pub fn command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("interlock").arg("confine").env_clear().current_dir("/");
    command
}

impl Helper {
    pub fn start(kind: Confinement, network: Network, cgroup: Option<Cgroup>) -> io::Result<Helper> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = command().stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let id = Pid::from_child(&child);
        let joined = cgroup.as_ref().map_or(Ok(()), |cgroup| cgroup.add(id));
        let helper = Helper { id, line: Line(Arc::new(ours)), remains: Some((child, cgroup)) };
        joined?;
        wire::send(&helper.line.0, &Entry { kind, network }, &[])?;
        Ok(helper)
    }

    /// Gives what the kernel leaves open, and the listeners on the job's loopback.
    pub fn set_up(&self, setup: &Setup) -> io::Result<(Vec<String>, Vec<TcpListener>)> {
        let socket = &self.line.0;
        // A keeper that no longer listens has said why.
        let sent = wire::send(socket, setup, &[]);
        socket.set_read_timeout(Some(SETUP_PATIENCE))?;
        let (ready, files) = wire::receive::<Ready>(socket).map_err(|error| sent.err().unwrap_or(error))?;
        socket.set_read_timeout(None)?;
        Ok((ready.map_err(io::Error::other)?, files.into_iter().map(TcpListener::from).collect()))
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        _ = self.line.0.shutdown(Shutdown::Both);
        if let Some((mut child, cgroup)) = self.remains.take() {
            // The kernel takes its time over namespaces, and the job's report need not wait for that.
            _ = std::thread::Builder::new().spawn(move || {
                _ = child.wait();
                drop(cgroup);
            });
        }
    }
}

impl Line {
    /// After an error, nothing runs.
    pub fn run(&self, launch: Launch, [stdout, stderr]: [OwnedFd; 2]) -> io::Result<()> {
        wire::send(&self.0, &Order::Run(launch), &[stdout.as_fd(), stderr.as_fd()])
    }

    /// A keeper that is gone shows in [`Line::wait`].
    pub fn signal(&self, order: &Order) {
        _ = wire::send(&self.0, order, &[]);
    }

    pub fn wait(&self) -> io::Result<ExitStatus> {
        wire::receive::<Ended>(&self.0)?.0.map(ExitStatus::from_raw).map_err(io::Error::other)
    }
}
