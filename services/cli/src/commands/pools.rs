//! Pools of runners, and whose turn it is.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}

#[derive(clap::Subcommand)]
pub enum AdminCommand {}

impl AdminCommand {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}
