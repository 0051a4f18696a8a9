//! What has drifted, and what people decided about it.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}
