//! A workspace's state.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::{MAX_STATE_BYTES, PushQuery, Reason, Restore, StateQuery};
use interlock_protocol::client::Method;

use super::request;
use crate::output::Output;
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Print the state itself, secrets included. Each read is audited
    #[command(after_help = example(&["interlock state pull shop > shop.tfstate"]))]
    Pull {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// A version or a candidate, instead of the current state
        #[arg(long, value_name = "ID")]
        version: Option<String>,
    },
    #[command(flatten)]
    History(super::history::StateCommand),
    #[command(flatten)]
    External(super::external::StateCommand),
    #[command(flatten)]
    Escrow(super::escrow::StateCommand),

    /// Ask for a file to become the state. Another approver confirms it
    #[command(after_help = example(&["interlock state push shop terraform.tfstate --reason 'Moving in from S3'"]))]
    Push {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The state file, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        why: Why,
    },
    /// Ask for an earlier version to become the state again. Another approver confirms it
    #[command(after_help = example(&["interlock state restore shop VERSION --reason 'The last push was of staging'"]))]
    Restore {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// An id from `interlock state versions`
        version: String,
        #[command(flatten)]
        why: Why,
    },
    /// Attest that the state is right, to release a workspace that is held after a restore. Another approver confirms it
    #[command(after_help = example(&["interlock state confirm shop --reason 'Escrow has nothing newer'"]))]
    Confirm {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        #[command(flatten)]
        why: Why,
    },
    /// Attest that an interrupted apply is no longer running, to release its workspace. Another approver confirms it
    #[command(after_help = example(&["interlock state force-unlock shop --reason 'The runner host is terminated'"]))]
    ForceUnlock {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        #[command(flatten)]
        why: Why,
    },
    /// Ask for a candidate, a state that was set aside, to become the state. Another approver confirms it
    #[command(after_help = example(&["interlock state adopt shop CANDIDATE --reason 'It lists the new queue'"]))]
    Adopt(CandidateArgs),
    /// Ask for a candidate to be rejected. Another approver confirms it
    #[command(after_help = example(&["interlock state reject shop CANDIDATE --reason 'Imported by hand since'"]))]
    Reject(CandidateArgs),
}

#[derive(Args)]
pub struct CandidateArgs {
    /// The workspace's name. `interlock workspace list` shows them
    workspace: String,
    /// An id from `interlock workspace show`
    candidate: String,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub struct Why {
    /// Why, for the second person and the audit log
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let request = match self {
            Command::Pull { workspace, version } => {
                let call = api.call(Method::GET, &["workspaces", &workspace, "state"])?.query(&StateQuery { version });
                return output.document(&call.send().await?.bytes().await?);
            }
            Command::History(command) => return command.run(api, output).await,
            Command::External(command) => return command.run(api, output).await,
            Command::Escrow(command) => return command.run(api, output).await,

            Command::Push { workspace, file, why } => {
                let call = api.call(Method::POST, &["workspaces", &workspace, "state", "push"])?;
                call.query(&PushQuery { reason: why.reason })
                    .bytes(input::file(&file, MAX_STATE_BYTES)?)
                    .fetch()
                    .await?
            }
            Command::Restore { workspace, version, why } => {
                let restore = Restore { version, reason: why.reason };
                api.post(&["workspaces", &workspace, "state", "restore"], &restore).await?
            }
            Command::ForceUnlock { workspace, why } => {
                api.post(&["workspaces", &workspace, "state", "force-unlock"], &why.into_body()).await?
            }
            Command::Confirm { workspace, why } => {
                api.post(&["workspaces", &workspace, "state", "confirm"], &why.into_body()).await?
            }
            Command::Adopt(candidate) => candidate.decide(api, "adopt").await?,
            Command::Reject(candidate) => candidate.decide(api, "reject").await?,
        };
        output.show(&request, request::opened)
    }
}

impl CandidateArgs {
    async fn decide(self, api: &Api, decision: &str) -> Result<serde_json::Value> {
        let path = ["workspaces", &self.workspace, "state", "candidates", &self.candidate, decision];
        api.post(&path, &self.why.into_body()).await
    }
}

impl Why {
    pub fn into_body(self) -> Reason {
        Reason { reason: Some(self.reason) }
    }
}
