//! One job's sandbox, as the runner uses it.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use interlock_protocol::runner::{Confinement, Job};
use rustix::process::{Pid, Signal};
use tokio::task::{JoinHandle, JoinSet};

use super::cgroup::Cgroup;
use super::egress::Egress;
use super::helper::{Helper, Line};
use super::usage::Family;
use super::wire::{Launch, Order, Setup};
use super::{Network, Sandbox, Sight, Watchdog, grants, proxy};
use crate::disk::{self, blocking};
use crate::engine::{Unswept, end_processes};
use crate::site::Site;

const PROXY_NAMES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const NO_PROXY: &str = "localhost,127.0.0.1,::1";

pub struct Enclosure {
    kept: Option<(Helper, Arc<Sight>)>,
    /// It wins over the job's own.
    environment: Vec<(OsString, OsString)>,
    marker: String,
    unswept: Unswept,
    pub watchdog: Watchdog,
    _gateways: JoinSet<()>,
}

/// A keeper that has been told nothing of its job yet. Without a sandbox, there is none.
pub struct Vacancy {
    helper: Option<Helper>,
    cgroup: Option<PathBuf>,
}

impl Sandbox {
    /// Starting a keeper takes as long as fetching a small job's inputs, and needs none of them.
    pub async fn start_keeper(&self) -> io::Result<Vacancy> {
        if self.kind == Confinement::None {
            return Ok(Vacancy { helper: None, cgroup: None });
        }
        let (kind, options) = (self.kind, self.options.clone());
        blocking(move || {
            let name = disk::random_name()?;
            let cgroup = options.cgroup.as_ref().map(|parent| Cgroup::path_in(parent, &name));
            let created = cgroup.clone().map(|path| Cgroup::create(path, &options.limits)).transpose()?;
            Ok(Vacancy { helper: Some(Helper::start(kind, options.network, created)?), cgroup })
        })
        .await
    }

    /// Also gives the listener for the job's relay. `shared` is what the job reads of the runner's.
    pub async fn enclose(
        &self,
        Vacancy { helper, cgroup }: Vacancy,
        job: &Job,
        site: &mut Site,
        mut shared: Vec<PathBuf>,
    ) -> io::Result<(Enclosure, TcpListener)> {
        let watchdog = Watchdog::new(self.limits(), crate::job::is_apply(job), site.slot(), cgroup);
        let (mut environment, mut gateways, marker) = (Vec::new(), JoinSet::new(), site.marker.clone());
        let unswept = site.unswept.clone();
        let Some(helper) = helper else {
            let relay = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            return Ok((Enclosure { kept: None, environment, marker, unswept, watchdog, _gateways: gateways }, relay));
        };

        let egress = Egress::new(job, self.options.allow_local);
        let local_server = egress.local_server();
        let (kind, options, slot) = (self.kind, self.options.clone(), site.slot().to_owned());
        shared.push(self.program.clone());
        let (helper, sight, listeners) = blocking(move || {
            let sight = grants::sight(kind, &options, &slot, shared);
            let (_, listeners) = helper.set_up(&Setup { local_server, ..Setup::new(kind, &options, &sight) })?;
            io::Result::Ok((helper, Arc::new(sight), listeners))
        })
        .await?;

        let mut listeners = listeners.into_iter();
        let mut next = || listeners.next().ok_or_else(|| io::Error::other("the runner has too many open files"));
        let relay = next()?;
        if self.options.network == Network::Proxy {
            let listener = next()?;
            let (at, program) = (listener.local_addr()?, self.program.to_string_lossy().replace('\'', r"'\''"));
            let address = format!("http://{at}");
            environment.push(("INTERLOCK_SSH_PROXY".into(), format!("'{program}' confine tunnel {at}").into()));
            environment.extend(PROXY_NAMES.map(|name| (name.into(), address.clone().into())));
            environment.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), NO_PROXY.into())));
            gateways.spawn(proxy::serve(listener, egress)?);
        }
        if let Some((listener, server)) = listeners.next().zip(local_server) {
            gateways.spawn(proxy::forward(listener, server)?);
        }
        if self.kind == Confinement::Namespaces {
            environment.push(("PLUGIN_UNIX_SOCKET_DIR".into(), sight.seen(&site.sockets()).into()));
        }
        site.sight = Some(Arc::clone(&sight));
        Ok((
            Enclosure { kept: Some((helper, sight)), environment, marker, unswept, watchdog, _gateways: gateways },
            relay,
        ))
    }
}

impl Enclosure {
    /// After an error, nothing ran.
    pub fn spawn(&self, mut launch: Launch, output: [OwnedFd; 2]) -> io::Result<Child> {
        let (marker, unswept) = (self.marker.clone(), self.unswept.clone());
        unswept.add();
        let Some((helper, sight)) = &self.kept else {
            let child = tokio::process::Command::from(launch.command(output)).spawn()?;
            let id = child.id().and_then(|id| Pid::from_raw(i32::try_from(id).ok()?));
            let Some(group) = id else { unreachable!("a child that was just spawned has an id") };
            return Ok(Child { way: Way::Direct(child), group, marker, unswept });
        };
        // A plan can record them, so they too are the same on every runner.
        for (_, value) in launch.environment.iter_mut().filter(|(name, _)| name == "HOME" || name == "TMPDIR") {
            *value = sight.seen(Path::new(value)).into();
        }
        launch.directory = sight.seen(&launch.directory);
        launch.environment.extend(self.environment.iter().cloned());
        helper.line.run(launch, output)?;
        let line = helper.line.clone();
        let ended = tokio::task::spawn_blocking(move || line.wait());
        let way = Way::Kept { line: helper.line.clone(), ended, is_swept: false };
        Ok(Child { way, group: helper.id, marker, unswept })
    }
}

/// A command that is running.
pub struct Child {
    way: Way,
    group: Pid,
    marker: String,
    unswept: Unswept,
}

enum Way {
    Direct(tokio::process::Child),
    Kept { line: Line, ended: JoinHandle<io::Result<ExitStatus>>, is_swept: bool },
}

impl Child {
    /// It can be given up and begun again, until it has returned.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        match &mut self.way {
            Way::Direct(child) => child.wait().await,
            Way::Kept { ended, is_swept, .. } => ended.await.map_err(io::Error::other)?.inspect(|_| *is_swept = true),
        }
    }

    /// The engine alone: it stops its provisioners and providers in its own order.
    pub fn interrupt(&self) {
        match &self.way {
            Way::Direct(_) => _ = rustix::process::kill_process(self.group, Signal::INT),
            Way::Kept { line, .. } => line.signal(&Order::Interrupt),
        }
    }

    pub fn kill(&self) {
        match &self.way {
            Way::Direct(_) => _ = rustix::process::kill_process_group(self.group, Signal::KILL),
            Way::Kept { line, .. } => line.signal(&Order::Kill),
        }
    }

    /// Nothing can leave a keeper's descent, whereas a neighbour could wear the job's marker.
    pub fn family(&self) -> Family {
        Family { group: self.group, marker: matches!(self.way, Way::Direct(_)).then(|| self.marker.clone()) }
    }

    /// Ends whatever the command has left running. Call it once.
    pub async fn sweep(&self) -> io::Result<()> {
        if !matches!(self.way, Way::Kept { is_swept: true, .. }) {
            let (marker, group) = (self.marker.clone(), self.group);
            blocking(move || end_processes(&marker, Some(group))).await?;
        }
        self.unswept.remove();
        Ok(())
    }
}
