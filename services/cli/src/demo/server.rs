//! The demo's server: `interlock serve`, as a child process.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::directory::Directory;

const READY: &str = "Interlock is listening on ";
const LOG_LINES_SHOWN: usize = 5;

pub struct Server {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    log: PathBuf,
}

impl Server {
    pub fn spawn(directory: &Directory, listen: &str) -> Result<Server> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["serve", "--allow-local", "--log-format", "text", "--shutdown-grace", "1m"]);
        command.arg(format!("--listen={listen}")).arg("--data").arg(directory.path());
        // Settings meant for a real installation must not point the demo at its key or its data.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"INTERLOCK_")) {
            command.env_remove(name);
        }
        // In a group of its own, it hears of Ctrl-C once, from the demo.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(directory.log())?);
        let mut child = command.spawn().context("Cannot start the demo's server")?;
        let stdout = child.stdout.take().context("The demo's server has no standard output")?;
        Ok(Server { child, stdout: BufReader::new(stdout).lines(), log: directory.log() })
    }

    /// Waits until it listens, and returns its URL.
    pub async fn ready(&mut self) -> Result<String> {
        while let Some(line) = self.stdout.next_line().await? {
            if let Some(url) = line.strip_prefix(READY) {
                return Ok(url.trim().to_owned());
            }
        }
        self.child.wait().await?;
        Err(self.failure("did not start"))
    }

    pub async fn ended(&mut self) -> Result<()> {
        let status = self.child.wait().await?;
        if status.success() { Ok(()) } else { Err(self.failure(&format!("ended ({status})"))) }
    }

    pub async fn stop(mut self) -> Result<()> {
        if let Some(pid) = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            kill_process(pid, Signal::TERM)?;
        }
        self.child.wait().await?;
        Ok(())
    }

    fn failure(&self, what: &str) -> anyhow::Error {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        let last = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
        anyhow!("The demo's server {what}. Its log ends with:\n{last}")
    }
}
