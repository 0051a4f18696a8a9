//! What helps people decide on runs: the inbox, and one commit across many workspaces.

mod commit;
mod inbox;
pub mod run;

use anyhow::{Result, ensure};
use clap::Subcommand;
use interlock_protocol::api::approvals::{ApproveCommit, Decision, DecisionResult, SeenPlan};

use crate::example;
use crate::output::{self, Output};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Show what waits for you, and the workspaces that are held, frozen, behind or drifted
    #[command(after_help = example(&["interlock inbox", "interlock inbox --json | jq -r '.runs[].id'"]))]
    Inbox,
    /// Review and approve one commit in all the workspaces that it concerns
    #[command(subcommand)]
    Commit(CommitCommand),
}

#[derive(Subcommand)]
pub enum CommitCommand {
    /// Show a commit's plans, each distinct change once, and the command that approves them
    #[command(after_help = example(&["interlock commit show 0c3ec4b5"]))]
    Show {
        /// Its hash, or the first 7 digits or more
        commit: String,
    },
    /// Sign what puts no data at stake, and approve, in several runs. Exits with 1 if any run was refused
    #[command(after_help = example(&["interlock commit approve 0c3ec4b5 --run RUN:DIGEST --run RUN:DIGEST"]))]
    Approve {
        /// The commit's hash, or its first 7 digits or more
        commit: String,
        /// A run, and the digest of the plan that you reviewed. Repeats
        #[arg(long = "run", value_name = "RUN:DIGEST", required = true, value_parser = SeenPlan::parse)]
        runs: Vec<SeenPlan>,
        /// Why, for each signature
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = Session::open()?.org;
        match self {
            Command::Inbox => output.show(&api.get(&["inbox"]).await?, inbox::view),
            Command::Commit(CommitCommand::Show { commit }) => {
                output.show(&api.get(&["commits", &commit]).await?, commit::review)
            }
            Command::Commit(CommitCommand::Approve { commit, runs, reason }) => {
                let reply = api.post(&["commits", &commit, "approve"], &ApproveCommit { runs, reason }).await?;
                output.show(&reply, commit::decisions)?;
                let decisions: Vec<Decision> = output::read(&reply)?;
                let refused = decisions.iter().filter(|decision| decision.result == DecisionResult::Refused).count();
                ensure!(refused == 0, "Refused, and unchanged: {refused} of {}. The list says why.", decisions.len());
                Ok(())
            }
        }
    }
}
