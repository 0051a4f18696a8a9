//! A state's history, rebuilding it, and the inventory of objects.

mod inventory;
mod rebuild;
mod view;

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::RunQuery;
use interlock_protocol::api::history::DiffQuery;
use interlock_protocol::client::Method;

use crate::example;
use crate::output::Output;
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Find objects across workspaces, and those that are managed twice or not guarded
    #[command(subcommand)]
    Inventory(inventory::Command),
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let Command::Inventory(command) = self;
        command.run(api, output).await
    }
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// List every version of the state
    #[command(after_help = example(&["interlock state versions shop"]))]
    Versions {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Show how two versions or candidates differ, with secrets masked
    #[command(after_help = example(&["interlock state diff shop VERSION"]))]
    Diff {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// An id from `interlock state versions`, or a candidate's
        from: String,
        /// Likewise. Without it, the current state
        to: Option<String>,
    },
    /// Print import blocks that rebuild a lost state, or check the plan that they make
    #[command(after_help = example(&["interlock state rebuild shop > imports.tf", "interlock state rebuild shop --check"]))]
    Rebuild(rebuild::Rebuild),
}

impl StateCommand {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            StateCommand::Versions { workspace } => {
                let query = |before, limit| RunQuery { before, limit };
                let versions =
                    api.pages(&["workspaces", &workspace, "state", "versions"], "number", None, query).await?;
                output.show(&versions, view::versions)
            }
            StateCommand::Diff { workspace, from, to } => {
                let query = DiffQuery { from: Some(from), to };
                output.show(
                    &api.query(Method::GET, &["workspaces", &workspace, "state", "diff"], &query).await?,
                    view::diff,
                )
            }
            StateCommand::Rebuild(rebuild) => rebuild.run(api, output).await,
        }
    }
}
