//! What a runner and a job's keeper say to each other: JSON after its length, with open files attached.
//!
//! Both ends are the same executable file, so this has no version.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use interlock_protocol::runner::Confinement;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Limits, Network, Options, Sight};

const MAX_FILES: usize = 8;
#[cfg(target_os = "linux")]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::empty();

/// The first message.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub kind: Confinement,
    pub network: Network,
}

/// The second message.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub kind: Confinement,
    pub network: Network,
    pub sight: Sight,
    pub has_own_tmp: bool,
    /// The server's address, if that is on loopback, for which programs ask no proxy.
    pub local_server: Option<SocketAddr>,
    pub limits: Limits,
    pub is_trial: bool,
}

impl Setup {
    pub fn new(kind: Confinement, options: &Options, sight: &Sight) -> Setup {
        Setup {
            kind,
            network: options.network,
            sight: sight.clone(),
            has_own_tmp: !options.allow_local,
            local_server: None,
            limits: options.limits.clone(),
            is_trial: false,
        }
    }
}

/// The answer to [`Setup`]: what the kernel leaves open. The listeners of the relay, the proxy and the local server
/// are attached, in this order, as far as the job has them.
pub type Ready = Result<Vec<String>, String>;

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Standard output and standard error are attached. It is answered by [`Ended`].
    Run(Launch),
    Interrupt,
    Kill,
}

/// The command's status as `wait` gives it, once no process of the job is left.
pub type Ended = Result<i32, String>;

/// One command. Its environment is the job's to choose, so the keeper itself never has it.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub directory: PathBuf,
}

impl Launch {
    /// It leads a process group of its own.
    pub fn command(self, [stdout, stderr]: [OwnedFd; 2]) -> Command {
        use std::os::unix::process::CommandExt;
        let mut command = Command::new(self.program);
        command.args(self.arguments).current_dir(self.directory).env_clear().envs(self.environment);
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).process_group(0);
        command
    }
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize, files: &[BorrowedFd<'_>]) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let length = body.len().to_ne_bytes();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        attached.push(SendAncillaryMessage::ScmRights(files));
    }
    let sent = rustix::io::retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&length)], &mut attached, SendFlags::empty())
    })?;
    socket.write_all(&[&length[sent..], &body].concat())
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; size_of::<usize>()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FILES))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut attached, RECEIVE_FLAGS)
    })?;
    if received.bytes == 0 {
        return Err(io::Error::new(ErrorKind::UnexpectedEof, "its sandbox has ended"));
    }
    let mut files = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(more) = message {
            files.extend(more);
        }
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, files))
}
