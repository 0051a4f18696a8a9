//! Single sign-on and second factors.

pub mod credentials;
mod sso;
mod team;
mod totp;

use crate::output::Output;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set up single sign-on, and say when people must sign in again
    #[command(subcommand)]
    Sso(sso::Command),
    /// Give roles to groups of the single sign-on provider
    #[command(subcommand)]
    Team(team::Command),
    /// Guard your password with an authenticator app
    #[command(subcommand)]
    Totp(totp::Command),
}

impl Command {
    pub async fn run(self, output: Output) -> anyhow::Result<()> {
        let session = Session::open()?;
        match self {
            Command::Sso(command) => command.run(&session.org, output).await,
            Command::Team(command) => command.run(&session.org, output).await,
            Command::Totp(command) => command.run(&session.top, output).await,
        }
    }
}
