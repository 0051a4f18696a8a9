//! Drift checks, their outcomes and their schedules.

mod view;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::RunQuery;
use interlock_protocol::api::drift::checks::NewCheckSchedule;
use interlock_protocol::client::Method;

use crate::commands::{done, run};
use crate::example;
use crate::output::Output;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Plan the last accepted commit, to see whether the live system still matches it. It can never be applied
    #[command(after_help = example(&["interlock drift check shop"]))]
    Check {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// List a workspace's checks with their outcomes, newest first
    #[command(after_help = example(&["interlock drift checks shop --limit 10"]))]
    Checks {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show which workspaces are in sync, have drifted or could not be checked, and what their checks cost
    #[command(after_help = example(&["interlock drift status", "interlock drift status shop"]))]
    Status {
        /// Only this one, in full
        workspace: Option<String>,
    },
    /// Check a workspace, or all with a label, at set times
    #[command(subcommand)]
    Schedule(ScheduleCommand),
}

#[derive(Subcommand)]
pub enum ScheduleCommand {
    /// Set a schedule. A workspace's own replaces those of its labels
    #[command(after_help = example(&[
        "interlock drift schedule set shop --cron '0 3 * * *' --time-zone Europe/Berlin",
        "interlock drift schedule set --label prod --cron @hourly",
    ]))]
    Set {
        #[command(flatten)]
        scope: Scope,
        /// Minute, hour, day, month and weekday, in quotes
        #[arg(long, value_name = "EXPRESSION")]
        cron: String,
        /// Such as Europe/Berlin [default: UTC]
        #[arg(long, value_name = "ZONE")]
        time_zone: Option<String>,
    },
    /// List the schedules
    #[command(after_help = example(&["interlock drift schedule list"]))]
    List,
    /// Remove a schedule
    #[command(after_help = example(&["interlock drift schedule remove shop"]))]
    Remove(Scope),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Scope {
    /// The workspace's name. `interlock workspace list` shows them
    workspace: Option<String>,
    /// Every workspace that carries this label, instead of one
    #[arg(long)]
    label: Option<String>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = &Session::open()?.org;
        match self {
            Command::Check { workspace } => {
                output.show(&api.act(&["workspaces", &workspace, "drift", "checks"]).await?, run::view::brief)
            }
            Command::Checks { workspace, limit } => {
                let (path, query) =
                    (["workspaces", &workspace, "drift", "checks"], |before, limit| RunQuery { before, limit });
                output.show(&api.pages(&path, "number", limit, query).await?, view::checks)
            }
            Command::Status { workspace: None } => output.show(&api.get(&["drift", "status"]).await?, view::statuses),
            Command::Status { workspace: Some(workspace) } => {
                output.show(&api.get(&["workspaces", &workspace, "drift", "status"]).await?, view::status)
            }
            Command::Schedule(ScheduleCommand::Set { scope, cron, time_zone }) => {
                let set = api.send(Method::PUT, &scope.path(), &NewCheckSchedule { cron, time_zone }).await?;
                output.show(&set, view::schedule)
            }
            Command::Schedule(ScheduleCommand::List) => {
                output.show(&api.get(&["drift", "schedules"]).await?, view::schedules)
            }
            Command::Schedule(ScheduleCommand::Remove(scope)) => output.show(&api.delete(&scope.path()).await?, done),
        }
    }
}

impl Scope {
    fn path(&self) -> [&str; 4] {
        match &self.workspace {
            Some(workspace) => ["workspaces", workspace, "drift", "schedule"],
            None => ["drift", "schedules", "labels", self.label.as_deref().unwrap_or_default()],
        }
    }
}
