//! Which workspaces a push concerns.

use anyhow::Result;
use clap::Subcommand;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _output: Output) -> Result<()> {
        match self {}
    }
}
