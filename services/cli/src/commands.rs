//! The client's commands, one module per noun. Each makes its calls to the REST API and shows the reply.

mod account;
mod approvals;
mod audit;
mod break_glass;
mod declared;
mod drift;
mod engines;
mod escrow;
mod external;
mod forges;
mod freeze;
mod history;
mod identity;
mod installation;
mod merges;
mod notifications;
mod order;
mod org;
mod outputs;
mod policy;
mod pools;
mod previews;
mod repo;
mod request;
pub mod run;
mod sign_on;
mod state;
mod token;
mod triggers;
mod user;
mod var;
mod variable_sets;
mod workspace;

use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use interlock_protocol::api::{Done, Engine, Role};

use crate::output::{Output, Page};
use crate::session::Session;

#[derive(Subcommand)]
pub enum ClientCommand {
    #[command(flatten)]
    Account(account::Command),
    #[command(flatten)]
    Approvals(approvals::Command),
    /// Plan, review, sign, approve and follow runs
    #[command(subcommand)]
    Run(run::Command),
    /// Manage workspaces: a directory of a repository, with its state
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Manage a workspace's variables
    #[command(subcommand)]
    Var(var::Command),
    /// Connect git repositories
    #[command(subcommand)]
    Repo(repo::Command),
    #[command(flatten)]
    Notifications(notifications::Command),
    #[command(flatten)]
    Declared(declared::Command),
    #[command(flatten)]
    Order(order::Command),
    /// Show and set which pushes plan a workspace
    #[command(subcommand)]
    Triggers(triggers::Command),
    #[command(flatten)]
    Merges(merges::Command),
    #[command(flatten)]
    Previews(previews::Command),
    #[command(flatten)]
    Forges(forges::Command),
    /// Read, replace and release a workspace's state
    #[command(subcommand)]
    State(state::Command),

    #[command(flatten)]
    Escrow(escrow::Command),
    /// Share a workspace's outputs with others
    #[command(subcommand)]
    Outputs(outputs::Command),
    #[command(flatten)]
    History(history::Command),
    /// Find changes that were made outside, and decide about them
    #[command(subcommand)]
    Drift(drift::Command),
    #[command(flatten)]
    Pools(pools::Command),
    #[command(flatten)]
    Engines(engines::Command),
    #[command(flatten)]
    VariableSets(variable_sets::Command),
    #[command(flatten)]
    Identity(identity::Command),
    #[command(flatten)]
    SignOn(sign_on::Command),
    #[command(flatten)]
    Installation(installation::Command),
    /// Confirm or reject changes that wait for a second person
    #[command(subcommand)]
    Request(request::Command),
    /// Set what is stateful, what is exempt, and how many people sign
    #[command(subcommand)]
    Policy(policy::Command),
    /// Stop applies in a workspace or a label for a time
    #[command(subcommand)]
    Freeze(freeze::Command),
    /// Keep newer merges from superseding one run
    #[command(subcommand)]
    Reservation(freeze::ReservationCommand),
    /// Act alone in an emergency, and review those who did
    #[command(subcommand)]
    BreakGlass(break_glass::Command),
    /// Search, export and verify the audit log
    #[command(subcommand)]
    Audit(audit::Command),
    /// Invite people and set their roles
    #[command(subcommand)]
    User(user::Command),
    /// Make and revoke tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Create, list and delete organizations
    #[command(subcommand)]
    Org(org::Command),
}

impl ClientCommand {
    pub async fn run(self, output: Output) -> Result<()> {
        match self {
            ClientCommand::Account(command) => command.run(output).await,
            ClientCommand::Approvals(command) => command.run(output).await,
            ClientCommand::Audit(command) => command.run(output).await,
            ClientCommand::Drift(command) => command.run(output).await,
            ClientCommand::Pools(command) => command.run(output).await,
            ClientCommand::Engines(command) => command.run(output).await,
            ClientCommand::Notifications(command) => command.run(output).await,
            ClientCommand::Declared(command) => command.run(output).await,
            ClientCommand::Order(command) => command.run(output).await,
            ClientCommand::Triggers(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Merges(command) => command.run(output).await,
            ClientCommand::Previews(command) => command.run(output).await,
            ClientCommand::Forges(command) => command.run(output).await,
            ClientCommand::VariableSets(command) => command.run(output).await,
            ClientCommand::Identity(command) => command.run(output).await,
            ClientCommand::SignOn(command) => command.run(output).await,
            ClientCommand::Installation(command) => command.run(output).await,
            ClientCommand::Org(command) => command.run(&Session::open()?.top, output).await,
            ClientCommand::BreakGlass(command) => command.run(&Session::open()?.org, output).await,

            ClientCommand::Escrow(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Outputs(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::History(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Freeze(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Policy(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Reservation(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Repo(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Request(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Run(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::State(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Token(command) => command.run(&Session::open()?, output).await,
            ClientCommand::User(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Var(command) => command.run(&Session::open()?.org, output).await,
            ClientCommand::Workspace(command) => command.run(&Session::open()?.org, output).await,
        }
    }
}

const ROLES: [&str; 4] = ["viewer", "operator", "approver", "admin"];

fn roles() -> impl TypedValueParser<Value = Role> {
    one_of(&ROLES)
}

pub fn engines() -> impl TypedValueParser<Value = Engine> {
    one_of(&["tofu", "terraform"])
}

/// Parses one of the API's enums, and lists its names in the help.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// What a repeating flag and its `--clear-…` twin ask for. `None` leaves the list as it is.
fn replacement(given: Vec<String>, clear: bool) -> Option<Vec<String>> {
    (clear || !given.is_empty()).then_some(given)
}

fn seconds(text: &str) -> Result<u32> {
    let seconds = humantime::parse_duration(text).ok().and_then(|duration| u32::try_from(duration.as_secs()).ok());
    let seconds = seconds.unwrap_or(0);
    ensure!(seconds > 0, "give a duration of at least a second, such as 90m, 24h or 7d");
    Ok(seconds)
}

fn done(done: Done) -> Page {
    Page::saying(done.message)
}
