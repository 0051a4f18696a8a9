//! Which engine a job runs, and where its providers and modules come from.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}
