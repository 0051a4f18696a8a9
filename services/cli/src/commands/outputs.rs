//! Outputs that a workspace shares with others.

use anyhow::Result;
use clap::Subcommand;

use crate::output::Output;
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _api: &Api, _output: Output) -> Result<()> {
        match self {}
    }
}
