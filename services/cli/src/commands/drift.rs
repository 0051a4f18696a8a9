//! Drift: found on a schedule, understood, and settled by a decision.

mod checks;
mod patches;
mod records;
mod unmanaged;

use anyhow::Result;
use clap::Subcommand;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Checks(checks::Command),
    #[command(flatten)]
    Records(records::Command),
    #[command(flatten)]
    Patches(patches::Command),
    #[command(flatten)]
    Unmanaged(unmanaged::Command),
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        match self {
            Command::Checks(command) => command.run(output).await,
            Command::Records(command) => command.run(output).await,
            Command::Patches(command) => command.run(output).await,
            Command::Unmanaged(command) => command.run(output).await,
        }
    }
}
