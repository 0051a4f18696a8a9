//! `interlock serve`: puts the API, the pages, the background work and the built-in runner together.

mod args;
mod backup;
mod data_directory;
pub mod doctor;
mod flags;
mod grow;
mod http;
mod listeners;
mod logs;
mod migrate;
mod outages;
mod progress;
mod reset_password;
mod runner;
mod runner_process;
mod telemetry;
mod tls;
mod unfinished;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
pub use args::ServeArgs;
pub use backup::{BackupArgs, RestoreArgs, backup, mark_restored, restore, verify};
pub use data_directory::DataArgs;
pub use grow::{GrowArgs, grow};
use interlock_config::Engine;
use interlock_control::{Control, Settings};
use listeners::Listeners;
pub use migrate::{MigrateArgs, migrate};
pub use reset_password::{ResetPasswordArgs, reset_password};
pub use runner::{RunnerArgs, run_runner};
pub use runner_process::{BuiltInRunnerArgs, built_in_runner};
use telemetry::{Role, Telemetry};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

pub fn serve(args: ServeArgs) -> Result<()> {
    // It sets environment variables, so it comes before any thread.
    interlock_control::init_git()?;
    logs::start(args.log_format);
    let _telemetry = Telemetry::start(Role::Server, args.telemetry.metrics_listen.as_deref())?;
    actix_web::rt::System::new().block_on(run(args))
}

async fn run(args: ServeArgs) -> Result<()> {
    let mut stop_signals = StopSignals::listen()?;
    let provider_mirror = args.provider_mirror.as_deref().map(existing_mirror).transpose()?;
    let (data, _only_server) = data_directory::claim(&args.data)?;
    if args.storage.has_credentials() {
        runner::keep_memory_private()?;
    }
    let for_jobs = args.for_jobs.options(args.allow_local, args.secrets(&data))?;
    let listeners = Listeners::bind(&args.listen, args.tls.config(args.public_url.as_deref())?)?;
    let (own_url, runner_url) = (listeners.own_url.clone(), listeners.runner_url.clone());
    let control = open(&args, &data, &own_url).await?;

    let http = http::start(&control, listeners)?;
    let http_handle = http.handle();
    let http = tokio::spawn(http);
    let gauges = tokio::task::spawn_local(control.clone().keep_gauges(args.metrics_interval));
    let background = tokio::task::spawn_local(control.clone().run_background());
    let (draining, drain) = watch::channel(false);
    let runner = BuiltInRunnerArgs {
        directory: data.join("runner"),
        provider_mirror,
        jobs: args.jobs,
        log_format: args.log_format,
        for_jobs: serde_json::to_string(&for_jobs)?,
    };
    let runner = tokio::spawn(runner.supervised(&runner_url, control.runner_token()?, drain)?);
    announce(&format!("Interlock is listening on {own_url}"));

    stop_signals.next().await;
    tracing::info!("shutting down once the applies in progress have ended; a second signal does not wait");
    control.drain();
    draining.send_replace(true);
    let applies = async {
        if tokio::time::timeout(args.shutdown_grace, runner).await.is_err() {
            tracing::warn!("the grace is over; the runner finishes without the server, and reports at the next start");
        }
    };
    tokio::select! {
        _ = async { tokio::join!(applies, tokio::time::sleep(args.shutdown_delay)) } => {}
        () = stop_signals.next() => tracing::warn!("the runner finishes without the server, and reports at the next start"),
    }
    control.stop();
    background.abort();
    gauges.abort();
    http_handle.stop(true).await;
    http.await??;
    match control.unless_cut_off(control.close()).await.flatten() {
        Ok(()) => {}
        Err(error) if error.is_outage() => error.log("stopping without a last word to the database"),
        Err(error) => tracing::warn!(
            error = error.cause(),
            "the newest records are still in interlock.db-wal, which must stay beside the database"
        ),
    }
    Ok(())
}

async fn open(args: &ServeArgs, data: &Path, own_url: &str) -> Result<Control> {
    let found_engine = Engine::ALL.into_iter().find(|engine| interlock_runner::find_engine(*engine).is_some());
    if found_engine.is_none() {
        tracing::warn!("neither tofu nor terraform is on PATH, so runs will fail until one is installed");
    }
    let settings = Settings {
        location: args.storage.location(data),
        server_name: format!("{} {own_url} {}", host_name(), data.display()),
        public_url: args.public_url.clone().unwrap_or_else(|| own_url.to_owned()),
        allow_local: args.allow_local,
        default_engine: found_engine.unwrap_or(Engine::Tofu),
        poll_interval: args.poll_interval,
        lease_timeout: args.lease_timeout,
        plan_ttl: args.plan_ttl,
        checkpoint_interval: args.checkpoint_interval,
        checks: args.checks.settings(),
        housekeeping: args.housekeeping.settings(),
        notifications: args.notifications.settings()?,
        pools: args.pools.settings(),
        identity: args.identity.settings(),
        sign_on: args.sign_on.settings(),
    };
    let pool_tokens = args.pool_tokens.read()?;

    if settings.location.database.is_some() && args.public_url.is_none() {
        tracing::warn!(
            "links and identity tokens name this server's own address; give every server the same --public-url"
        );
    }
    let control = Control::open(settings).await.map_err(for_operator)?;
    let first_start = control.prepare_installation().await.map_err(for_operator)?;
    if first_start.created {
        announce(&format!(
            "Created the organization default and the person admin, whose token is in {}",
            data.join("admin-token").display()
        ));
        announce("So that admin cannot sign their own commits, name their address: interlock user emails admin EMAIL");
    }
    if first_start.created && args.storage.master_key_file.is_none() {
        announce(&format!(
            "Keep a copy of {} somewhere else: without it, no state can be read",
            data.join("master.key").display()
        ));
    }
    if let Some(link) = first_start.password_link {
        announce(&format!("Set the password of admin, once, at {link}"));
    }
    for (pool, token) in pool_tokens {
        control.admit_runners(pool, &token).await.map_err(for_operator)?;
    }
    Ok(control)
}

/// Whoever runs the server may see the cause of any fault.
fn for_operator(error: interlock_control::Error) -> anyhow::Error {
    anyhow!(error.cause())
}

fn existing_mirror(directory: &Path) -> Result<PathBuf> {
    let found = directory.canonicalize().ok().filter(|directory| directory.is_dir());
    found.with_context(|| {
        format!(
            "The provider mirror {} is not a directory. Make one with `tofu providers mirror DIR`.",
            directory.display()
        )
    })
}

fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// For the operator, on standard output. A closed output is no reason to stop serving.
fn announce(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn period(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(10)..=Duration::from_secs(10 * 365 * 24 * 3600);
    let period = humantime::parse_duration(text).ok().filter(|period| allowed.contains(period));
    period.ok_or_else(|| "give a time between 10ms and ten years, such as 90s or 24h".to_owned())
}

/// SIGTERM and SIGINT.
struct StopSignals([tokio::signal::unix::Signal; 2]);

impl StopSignals {
    fn listen() -> Result<StopSignals> {
        Ok(StopSignals([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
