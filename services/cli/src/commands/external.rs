//! Accepting a lost state as found, and moving state between managed and external.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::StateMode;
use interlock_protocol::api::external::Migrate;

use super::state::Why;
use super::{one_of, request};
use crate::example;
use crate::output::Output;
use crate::session::Api;

#[derive(Subcommand)]
pub enum StateCommand {
    /// Ask for the state that raised state_lost to count as the workspace's. Another approver confirms it
    #[command(after_help = example(&["interlock state accept shop --reason 'The test stack was torn down by hand'"]))]
    Accept {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        #[command(flatten)]
        why: Why,
    },
    /// Ask to move the state into Interlock, or back out. Another approver confirms it, and an empty plan proves it
    #[command(after_help = example(&[
        "interlock state migrate shop --reason 'Closing the old bucket'",
        "interlock state migrate shop --to external --reason 'Back to our own bucket'",
    ]))]
    Migrate {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Who keeps the state afterwards: Interlock, or the repository's own backend
        #[arg(long, default_value = "managed", value_parser = one_of::<StateMode>(&["managed", "external"]))]
        to: StateMode,
        #[command(flatten)]
        why: Why,
    },
}

impl StateCommand {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let request = match self {
            StateCommand::Accept { workspace, why } => {
                api.post(&["workspaces", &workspace, "state", "accept"], &why.into_body()).await?
            }
            StateCommand::Migrate { workspace, to, why } => {
                let migrate = Migrate { to: Some(to), reason: why.reason };
                api.post(&["workspaces", &workspace, "state", "migrate"], &migrate).await?
            }
        };
        output.show(&request, request::opened)
    }
}
