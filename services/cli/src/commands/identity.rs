//! The tokens with which jobs prove who they are to a cloud.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}
