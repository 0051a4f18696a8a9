//! `interlock serve` as a process that can be stopped, killed and started again.

mod inspection;
mod nobody;
mod storage;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use serde_json::Value;

use self::storage::StorageOptions;
use crate::{Daemon, Links, Process, Signal, binary, clean_command, wait_for};

const READY: &str = "Interlock is listening on ";

#[derive(Clone)]
pub struct ServerOptions {
    flags: BTreeMap<String, Option<String>>,
    left_out: BTreeSet<String>,
    storage: StorageOptions,
    env: BTreeMap<String, OsString>,
    disk_mib: Option<u32>,
    is_unprivileged: bool,
}

/// No timer fires during a test unless the test asks for it. With a mirror, no engine calls a registry.
impl Default for ServerOptions {
    fn default() -> ServerOptions {
        let flags = BTreeMap::from([("--allow-local".to_owned(), None)]);
        let env = std::env::var_os("INTERLOCK_TEST_SANDBOX").map(|kind| ("INTERLOCK_SANDBOX".to_owned(), kind));
        let (env, (left_out, storage)) = (env.into_iter().collect(), Default::default());
        let options = ServerOptions { flags, left_out, storage, env, disk_mib: None, is_unprivileged: false };
        let options = options.flag("--provider-mirror", &crate::provider_mirror());
        options.flag("--poll-interval", "1h").flag("--lease-timeout", "10m")
    }
}

impl ServerOptions {
    pub fn flag(mut self, flag: &str, value: &str) -> ServerOptions {
        self.flags.insert(flag.to_owned(), Some(value.to_owned()));
        self
    }

    /// Runs then stay `queued` or `approved`.
    pub fn without_runner(self) -> ServerOptions {
        self.flag("--jobs", "0")
    }

    pub fn without(mut self, flag: &str) -> ServerOptions {
        self.flags.remove(flag);
        self.left_out.insert(flag.to_owned());
        self
    }

    pub fn env(mut self, key: &str, value: impl Into<OsString>) -> ServerOptions {
        self.env.insert(key.to_owned(), value.into());
        self
    }

    /// Even when the tests run as root, the server does not.
    #[cfg(target_os = "linux")]
    pub fn unprivileged(self) -> ServerOptions {
        ServerOptions { is_unprivileged: true, ..self }
    }

    /// Puts the data directory on a file system of its own, which only this server sees and which ends with it.
    #[cfg(target_os = "linux")]
    pub fn on_small_disk(self, mib: u32) -> ServerOptions {
        ServerOptions { disk_mib: Some(mib), ..self }.on_one_machine()
    }
}

pub struct Server {
    /// It stays the same across restarts.
    pub url: String,
    /// Every start, oldest first. Earlier ones are kept because their runners may live on. They end before the backing.
    lives: Vec<Daemon>,
    links: Option<Arc<Links>>,
    options: ServerOptions,
    root: PathBuf,
}

impl Server {
    /// Starts a server on a free port, with its data and logs in `root`.
    pub fn start(root: &Path, options: ServerOptions) -> Server {
        let mut server = Server::unstarted(root, options);
        server.start_again();
        server
    }

    /// For a first start that may be refused, or several at once.
    pub fn unstarted(root: &Path, mut options: ServerOptions) -> Server {
        std::fs::create_dir_all(root).expect("create a directory");
        let links = options.storage.prepare();
        Server { url: String::new(), lives: Vec::new(), links, options, root: root.to_owned() }
    }

    /// What another server of the same installation needs: these flags, this backing and this key file.
    #[track_caller]
    pub fn options_for_another(&self) -> ServerOptions {
        assert!(self.backing().is_some(), "a second server needs a first one that was started `on_cluster`");
        self.options.clone().flag("--master-key-file", &self.key_file().to_string_lossy())
    }

    /// The data directory, as a path that the test can use.
    pub fn data(&self) -> PathBuf {
        let data = self.root.join("data");
        match self.options.disk_mib {
            Some(_) => format!("/proc/{}/root{}", self.latest().pid(), data.display()).into(),
            None => data,
        }
    }

    pub fn admin_token(&self) -> String {
        std::fs::read_to_string(self.data().join("admin-token")).expect("read admin-token").trim().to_owned()
    }

    /// Standard output of the latest start.
    pub fn stdout(&self) -> String {
        self.latest().stdout()
    }

    /// Standard error of every start.
    pub fn log(&self) -> String {
        self.lives.iter().map(Daemon::stderr).collect()
    }

    /// Changes a flag for the next start.
    pub fn set_flag(&mut self, flag: &str, value: &str) {
        self.options.flags.insert(flag.to_owned(), Some(value.to_owned()));
    }

    /// Changes a variable for the next start.
    pub fn set_env(&mut self, key: &str, value: impl Into<OsString>) {
        self.options.env.insert(key.to_owned(), value.into());
    }

    /// Undoes `unset_flag("--allow-local")`.
    pub fn allow_local(&mut self) {
        self.options.flags.insert("--allow-local".to_owned(), None);
    }

    pub fn unset_flag(&mut self, flag: &str) {
        self.options.flags.remove(flag);
        self.options.left_out.insert(flag.to_owned());
    }

    pub fn signal(&mut self, signal: Signal) {
        self.latest_mut().signal(signal);
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        self.latest_mut().wait()
    }

    /// SIGTERM, which must end in exit status 0.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        let status = self.wait();
        assert!(status.success(), "the server ended with {status}");
    }

    /// `kill -9` of the server alone. Its runner lives on.
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.wait();
    }

    #[track_caller]
    pub fn restart(&mut self) {
        self.stop();
        self.start_again();
    }

    /// Runs then stay `queued` or `approved`.
    #[track_caller]
    pub fn restart_without_runner(&mut self) {
        self.set_flag("--jobs", "0");
        self.restart();
    }

    #[track_caller]
    pub fn restart_with_runner(&mut self) {
        self.set_flag("--jobs", "4");
        self.restart();
    }

    #[track_caller]
    pub fn start_again(&mut self) {
        if let Err(message) = self.try_start() {
            panic!("the server did not start:\n{message}");
        }
    }

    /// Gives the message of a server that refuses to start.
    pub fn try_start(&mut self) -> Result<(), String> {
        // While the server is down, another test's connection may hold its port for a moment.
        wait_for("the server's port to be free", || match self.spawn() {
            Err(message) if message.contains("already in use") => None,
            result => Some(result),
        })
    }

    /// The running built-in runner of the latest start.
    #[track_caller]
    pub fn runner(&mut self) -> Process {
        wait_for("the built-in runner", || {
            let log = self.latest().stderr();
            let mut entries = log.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let pid = entries.find(|entry| entry["message"] == "runner started")?["pid"].as_u64()?;
            self.processes().into_iter().find(|process| u64::from(process.pid) == pid)
        })
    }

    /// The engine of the one apply that is under way.
    #[track_caller]
    pub fn engine(&mut self) -> Process {
        let is_engine = |process: &Process| process.arguments.split(' ').nth(1) == Some("apply");
        wait_for("an engine that applies", || self.processes().into_iter().find(is_engine))
    }

    /// The server's own process.
    pub fn process(&mut self) -> Process {
        let pid = self.latest().pid();
        self.processes().into_iter().find(|process| process.pid == pid).expect("the server is running")
    }

    /// Whatever still runs of every start: servers, runners, engines and their children.
    pub fn processes(&mut self) -> Vec<Process> {
        self.lives.iter_mut().flat_map(Daemon::family).collect()
    }

    fn spawn(&mut self) -> Result<(), String> {
        let log = self.root.join(format!("server-{}", self.lives.len() + 1));
        let mut daemon = Daemon::spawn(&mut self.command(), &log);
        let url = daemon.wait_for_output(|out| Some(out.split_once(READY)?.1.split_once('\n')?.0.to_owned()));
        self.url = url.ok_or_else(|| daemon.stderr())?;
        self.lives.push(daemon);
        Ok(())
    }

    fn command(&self) -> Command {
        let mut command = self.launcher();
        let listen = self.url.strip_prefix("http://").unwrap_or("127.0.0.1:0");
        command.args(["serve", "--listen", listen, "--data"]).arg(self.root.join("data"));
        for (flag, value) in &self.options.flags {
            command.arg(flag).args(value);
        }
        // What a killed runner leaves behind then goes with the test's directory.
        command.env("TMPDIR", &self.root).envs(self.backing_env()).envs(&self.options.env).current_dir(&self.root);
        command
    }

    fn launcher(&self) -> Command {
        if self.options.is_unprivileged && rustix::process::geteuid().is_root() {
            return nobody::command(&self.root);
        }
        let Some(mib) = self.options.disk_mib else { return clean_command(binary(), &self.root) };
        let script = format!(r#"mkdir -p data && mount -t tmpfs -o size={mib}m tmpfs data && exec "$@""#);
        let mut command = clean_command("unshare", &self.root);
        command.args(["-Urm", "sh", "-c", &script, "sh"]).arg(binary());
        command
    }

    fn latest(&self) -> &Daemon {
        self.lives.last().expect("the server has been started")
    }

    fn latest_mut(&mut self) -> &mut Daemon {
        self.lives.last_mut().expect("the server has been started")
    }
}
