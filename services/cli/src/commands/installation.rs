//! What the installation's administrators manage.

mod address;
mod administrator;
mod key;
mod log;
pub(super) mod org;

use anyhow::Result;
use clap::Subcommand;

use super::pools;
use crate::output::Output;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Run the installation: organizations, shared pools, quotas, keys and allowed addresses
    #[command(subcommand)]
    Admin(AdminCommand),
}

#[derive(Subcommand)]
pub enum AdminCommand {
    /// List and create organizations
    #[command(subcommand)]
    Org(org::Command),
    #[command(flatten)]
    Pools(pools::AdminCommand),
    /// Show and rotate keys
    #[command(subcommand)]
    Key(key::Command),
    /// Let organizations reach private hosts
    #[command(subcommand)]
    Address(address::Command),
    /// Say who administers the installation
    #[command(subcommand)]
    Administrator(administrator::Command),
    /// Read the installation's own audit log
    #[command(subcommand)]
    Audit(log::Command),
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Admin(command), api) = (self, || Session::open().map(|session| session.top));
        match command {
            AdminCommand::Org(command) => command.run(&api()?, output).await,
            AdminCommand::Pools(command) => command.run(output).await,
            AdminCommand::Key(command) => command.run(&api()?, output).await,
            AdminCommand::Address(command) => command.run(&api()?, output).await,
            AdminCommand::Administrator(command) => command.run(&api()?, output).await,
            AdminCommand::Audit(command) => command.run(&api()?, output).await,
        }
    }
}
