//! A state's history, and the inventory of objects.

use anyhow::Result;
use clap::Subcommand;

use interlock_protocol::api::history::StateVersion;

use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _api: &Api, _output: Output) -> Result<()> {
        match self {}
    }
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// List every version of the state
    #[command(after_help = example(&["interlock state versions shop"]))]
    Versions { workspace: String },
}

impl StateCommand {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            StateCommand::Versions { workspace } => {
                output.show(&api.get(&["workspaces", &workspace, "state", "versions"]).await?, versions)
            }
        }
    }
}

fn versions(versions: Vec<StateVersion>) -> Page {
    let rows = versions.into_iter().map(|version| {
        [
            version.id.into(),
            version.serial.to_string().into(),
            version.resources.to_string().into(),
            format::time(version.created_at).into(),
            version.source.to_string().into(),
            version.run.or(version.created_by).into(),
            version.current.then(|| Tone::Good.of("current")).into(),
        ]
    });
    Page::list(["ID", "SERIAL", "RESOURCES", "WRITTEN", "SOURCE", "BY", ""], rows, "No versions.")
}
