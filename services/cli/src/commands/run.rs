//! Runs: starting, reviewing, signing, approving and following them.

pub mod follow;
pub mod next;
mod reading;
mod review;
pub mod view;
mod watch;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::{Approve, NewRun, Reason, RunQuery, SignOff};

use self::reading::RunToRead;
use crate::example;
use crate::output::{self, Output};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Plan the head of the workspace's branch. This supersedes a run that is waiting
    #[command(after_help = example(&["interlock run start shop", "interlock run start shop --replace aws_instance.web"]))]
    Start(StartArgs),
    /// List a workspace's runs, newest first
    #[command(after_help = example(&["interlock run list shop --limit 10"]))]
    List {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show a run's review, dangerous lines first, and what to do next
    #[command(after_help = example(&["interlock run show RUN", "interlock run show shop"]))]
    Show(RunToRead),
    /// Wait until a run has ended, needs a person or waits behind a hold, then show it. Exits with 0 however it ended
    #[command(after_help = example(&["interlock run wait RUN --json | jq -r .status"]))]
    Wait(RunToRead),
    /// Like `wait`, and show each stage, the engine's log and an apply's progress on the way
    #[command(after_help = example(&["interlock run watch RUN", "interlock run watch shop"]))]
    Watch(RunToRead),
    /// Print what the engine and its provisioners wrote, with secrets masked
    #[command(after_help = example(&["interlock run log RUN --follow"]))]
    Log {
        #[command(flatten)]
        run: RunToRead,
        /// Go on until the run has ended or needs a person
        #[arg(long, short)]
        follow: bool,
    },
    /// Sign destructive lines and weakened guards. `run show` prints this command for you
    #[command(after_help = example(&[
        "interlock run sign-off RUN --digest DIGEST --item ID --confirm aws_db_instance.orders --reason 'Snapshot orders-42'",
    ]))]
    SignOff(SignOffArgs),
    /// Approve a run whose items are signed. Exactly that plan is then applied
    #[command(after_help = example(&["interlock run approve RUN --digest DIGEST"]))]
    Approve {
        #[command(flatten)]
        run: RunArg,
        /// The digest of the plan that you reviewed
        #[arg(long)]
        digest: String,
    },
    /// Refuse a run's plan
    #[command(after_help = example(&["interlock run reject RUN --reason 'Needs a moved block'"]))]
    Reject {
        #[command(flatten)]
        run: RunArg,
        /// Why, for the author and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Stop a run. An apply finishes what it has begun and saves its state
    #[command(after_help = example(&["interlock run cancel RUN"]))]
    Cancel(RunArg),
    /// Kill a cancelled apply that does not stop. Unsaved state is lost, and the workspace is held
    #[command(after_help = example(&["interlock run kill RUN"]))]
    Kill(RunArg),
    /// Start a new run that asks for the same as this one
    #[command(after_help = example(&["interlock run plan-again RUN"]))]
    PlanAgain(RunArg),
    #[command(flatten)]
    Deciding(super::approvals::run::Command),
}

#[derive(Args)]
pub struct RunArg {
    /// The run's id, or the link to its page
    #[arg(value_name = "RUN")]
    given: String,
}

#[derive(Args)]
pub struct StartArgs {
    /// The workspace's name. `interlock workspace list` shows them
    workspace: String,
    /// Plan to destroy everything that the workspace manages
    #[arg(long, conflicts_with_all = ["refresh_only", "replace"])]
    destroy: bool,
    /// Only bring the state up to date with what exists
    #[arg(long, conflicts_with = "replace")]
    refresh_only: bool,
    /// Replace this object even if nothing changed. Repeats
    #[arg(long, value_name = "ADDRESS")]
    replace: Vec<String>,
    /// Plan only this address and what it depends on. Repeats
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<String>,
}

#[derive(Args)]
pub struct SignOffArgs {
    #[command(flatten)]
    run: RunArg,
    /// The digest of the plan that you reviewed
    #[arg(long)]
    digest: String,
    /// An item to sign. Repeats
    #[arg(long = "item", value_name = "ID", required = true)]
    items: Vec<String>,
    /// The address of a line that loses data, typed by you. Repeats
    #[arg(long, value_name = "ADDRESS")]
    confirm: Vec<String>,
    /// Why, for the audit log. Where data is lost, name the backup or migration
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let changed = match self {
            Command::List { workspace, limit } => {
                let query = |before, limit| RunQuery { before, limit };
                let runs = api.pages(&["workspaces", &workspace, "runs"], "number", limit, query).await?;
                return output.show(&runs, view::list);
            }
            Command::Deciding(command) => return command.run(api, output).await,
            Command::Show(run) => return output.show(&api.get(&["runs", &run.id(api).await?]).await?, view::details),
            Command::Wait(run) => {
                return output.show(&follow::wait(api, &run.id(api).await?, output::note).await?, view::details);
            }
            Command::Watch(run) => {
                return output.show(&watch::watch(api, &run.id(api).await?, output).await?, view::ending);
            }
            Command::Log { run, follow } => return follow::log(api, &run.id(api).await?, follow, output).await,
            Command::Start(StartArgs { workspace, destroy, refresh_only, replace, target }) => {
                let new_run = NewRun { destroy, refresh_only, replace, target };
                api.post(&["workspaces", &workspace, "runs"], &new_run).await?
            }
            Command::SignOff(SignOffArgs { run, digest, items, confirm, reason }) => {
                api.post(&["runs", run.id(), "sign-off"], &SignOff { digest, items, confirm, reason }).await?
            }
            Command::Approve { run, digest } => api.post(&["runs", run.id(), "approve"], &Approve { digest }).await?,
            Command::Reject { run, reason } => api.post(&["runs", run.id(), "reject"], &Reason { reason }).await?,
            Command::Cancel(run) => api.act(&["runs", run.id(), "cancel"]).await?,
            Command::Kill(run) => api.act(&["runs", run.id(), "kill"]).await?,
            Command::PlanAgain(run) => api.act(&["runs", run.id(), "plan-again"]).await?,
        };
        output.show(&changed, view::brief)
    }
}

impl RunArg {
    pub fn id(&self) -> &str {
        match self.given.rsplit_once("/runs/") {
            Some((_, rest)) => rest.split(['/', '?', '#']).next().unwrap_or(rest),
            None => &self.given,
        }
    }
}

#[cfg(test)]
mod tests;
