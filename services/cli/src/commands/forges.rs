//! A repository's connection to its forge, and what is reported there.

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
