//! `interlock demo`: a real server on a sample repository, stopped at the moment when a signature is due.

mod directory;
mod repository;
mod server;
mod story;
mod welcome;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use interlock_protocol::api::Engine;
use tokio::signal::unix::{SignalKind, signal};

use self::directory::Directory;
use self::server::Server;
use crate::commands::engines;
use crate::output::{self, Output};

#[derive(Args)]
pub struct DemoArgs {
    /// A new or empty directory, which is kept afterwards [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Where the server listens. Port 0 takes a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0")]
    listen: String,
    /// The program that plans and applies [default: tofu if it is on the PATH, else terraform]
    #[arg(long, value_parser = engines())]
    engine: Option<Engine>,
}

pub async fn run(args: DemoArgs, output: Output) -> Result<()> {
    require_engine(args.engine)?;
    let stop_asked = stop_signal()?;
    let mut directory = Directory::claim(args.data.as_deref())?;
    let mut server = Server::spawn(&directory, &args.listen)?;
    let result = tokio::select! {
        biased;
        () = stop_asked => Ok(()),
        result = perform(&mut server, &mut directory, args.engine, output) => result,
    };
    let stopped = server.stop().await;
    output::note(directory.close()?);
    result.and(stopped)
}

/// Returns only if something fails, or the server is stopped from outside.
async fn perform(server: &mut Server, directory: &mut Directory, engine: Option<Engine>, output: Output) -> Result<()> {
    let url = server.ready().await?;
    let stage = tokio::select! {
        stage = story::play(&url, directory, engine) => stage?,
        result = server.ended() => return result,
    };
    directory.keep_if_given();
    welcome::print(&stage, directory.path(), output)?;
    server.ended().await
}

fn require_engine(chosen: Option<Engine>) -> Result<()> {
    let mut candidates = Engine::ALL.into_iter().filter(|engine| chosen.is_none_or(|chosen| chosen == *engine));
    ensure!(
        candidates.any(|engine| interlock_runner::find_engine(engine).is_some()),
        "The demo plans with a real engine, and finds no {} on the PATH. Install it, then run this again.",
        chosen.map_or_else(|| "tofu or terraform".to_owned(), |engine| engine.to_string())
    );
    Ok(())
}

/// Listens from the call on, so that no signal can skip the cleaning up.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
