//! The pull request behind a run, and the forge accounts of people.

pub mod view;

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
