//! The built-in runner: a child process that speaks the runner protocol.
//!
//! Its token arrives as the first line of standard input, where no other process can see it. The end of that input
//! tells it to drain, whether the server closed it or died. So an apply outlives the server.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::{oneshot, watch};

use super::StopSignals;
use super::logs::{self, LogFormat};
use super::telemetry::{Role, Telemetry};

const RESTART_AFTER: Duration = Duration::from_millis(500);
/// For glibc's allocator, unless the operator has set them. Left alone, it raises the size from which it gives a freed
/// buffer back, and keeps a heap for each thread: an idle runner would hold what its last jobs compressed with.
const ALLOCATOR: [(&str, &str); 2] = [("MALLOC_MMAP_THRESHOLD_", "131072"), ("MALLOC_ARENA_MAX", "1")];

#[derive(clap::Args)]
pub struct BuiltInRunnerArgs {
    #[arg(long)]
    pub(super) directory: PathBuf,
    #[arg(long)]
    pub(super) provider_mirror: Option<PathBuf>,
    #[arg(long)]
    pub(super) jobs: usize,
    #[arg(long, value_enum)]
    pub(super) log_format: LogFormat,
    /// JSON
    #[arg(long)]
    pub(super) for_jobs: String,
}

/// The child's side.
pub fn built_in_runner(args: BuiltInRunnerArgs) -> Result<()> {
    logs::start(args.log_format);
    let _telemetry = Telemetry::start(Role::Runner, None)?;
    let mut token = String::new();
    std::io::stdin().read_line(&mut token)?;
    let (server_alive, server_gone) = oneshot::channel::<()>();
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        drop(server_alive);
    });
    let options = interlock_runner::Options {
        server: interlock_runner::ServerAddress::InFile(args.server_url_file()),
        token: token.trim().to_owned(),
        name: format!("built-in-{}-{}", super::host_name(), std::process::id()),
        directory: args.directory,
        provider_mirror: args.provider_mirror,
        jobs: args.jobs,
        // The next server starts a runner in the same directory.
        apply_patience: Duration::ZERO,
        for_jobs: serde_json::from_str(&args.for_jobs)?,
    };
    actix_web::rt::System::new().block_on(async {
        let mut stop_signals = StopSignals::listen()?;
        let drain = async {
            tokio::select! {
                _ = server_gone => {}
                () = stop_signals.next() => {}
            }
        };
        Ok(interlock_runner::run(options, drain).await?)
    })
}

impl BuiltInRunnerArgs {
    /// The server's side: keeps a runner alive until `drain` turns true, then waits for it to end.
    pub(super) fn supervised(
        self,
        server_url: &str,
        token: String,
        mut drain: watch::Receiver<bool>,
    ) -> Result<impl Future<Output = ()> + use<>> {
        interlock_control::write_private_file(&self.server_url_file(), server_url.as_bytes())?;
        let program = std::env::current_exe()?;
        Ok(async move {
            while self.jobs > 0 && !*drain.borrow() {
                if let Err(error) = self.run_child(Command::new(&program), &token, &mut drain).await {
                    tracing::error!(%error, "the runner ended, and is started again");
                    tokio::time::sleep(RESTART_AFTER).await;
                }
            }
        })
    }

    async fn run_child(&self, mut command: Command, token: &str, drain: &mut watch::Receiver<bool>) -> Result<()> {
        command.arg("built-in-runner").arg("--directory").arg(&self.directory);
        command.args(["--jobs", &self.jobs.to_string(), "--log-format", self.log_format.as_argument()]);
        command.args(["--for-jobs", &self.for_jobs]);
        if let Some(mirror) = &self.provider_mirror {
            command.arg("--provider-mirror").arg(mirror);
        }
        for (name, _) in std::env::vars_os().filter(|(name, _)| super::flags::storage::is_servers_own(name)) {
            command.env_remove(name);
        }
        command.envs(ALLOCATOR.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
        // In a group of its own, it does not get the Ctrl-C or the hang-up that is meant for the server.
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0).spawn()?;
        tracing::info!(pid = child.id(), "runner started");
        let mut input = child.stdin.take().ok_or_else(|| anyhow!("the runner has no standard input"))?;
        input.write_all(format!("{token}\n").as_bytes()).await?;
        tokio::select! {
            status = child.wait() => return Err(anyhow!("{}", status?)),
            _ = drain.changed() => drop(input),
        }
        Ok(child.wait().await.map(drop)?)
    }

    /// A runner that outlives its server finds the next one here.
    fn server_url_file(&self) -> PathBuf {
        self.directory.join("server-url")
    }
}
