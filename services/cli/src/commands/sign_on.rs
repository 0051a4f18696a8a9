//! Single sign-on and second factors.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: crate::output::Output) -> anyhow::Result<()> {
        match self {}
    }
}
