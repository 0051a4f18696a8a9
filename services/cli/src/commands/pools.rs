//! Pools of runners, the queue, and quotas.

mod quota;
mod view;

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::pools::{PoolChoice, PoolName};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::Output;
use crate::session::{Api, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Show runners, manage pools of them, and choose where a workspace runs
    #[command(subcommand)]
    Pool(PoolCommand),
    /// Show the runs that have a runner, and what the others wait for
    #[command(after_help = example(&["interlock queue"]))]
    Queue,
    /// Show the organization's quota, and what it uses
    #[command(after_help = example(&["interlock quota"]))]
    Quota,
}

#[derive(Subcommand)]
pub enum PoolCommand {
    #[command(flatten)]
    Manage(Manage),
    /// Show where a workspace's plans and applies run
    #[command(after_help = example(&["interlock pool of prod"]))]
    Of {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Ask to send a workspace's jobs to another pool
    #[command(after_help = example(&["interlock pool set prod office", "interlock pool set prod default --apply-pool office"]))]
    Set {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The pool's name. `interlock pool list` or `interlock admin pool list` shows them
        pool: String,
        /// Another pool for applies
        #[arg(long, value_name = "POOL")]
        apply_pool: Option<String>,
    },
}

/// The same for an organization's pools and for shared ones.
#[derive(Subcommand)]
pub enum Manage {
    /// List pools and their runners
    #[command(after_help = examples("list"))]
    List,
    /// Show a pool's runners and tokens
    #[command(after_help = examples("show office"))]
    Show {
        /// The pool's name. `interlock pool list` or `interlock admin pool list` shows them
        pool: String,
    },
    /// Create a pool
    #[command(after_help = examples("create office"))]
    Create {
        /// A name for the new pool
        name: String,
    },
    /// Delete a pool that no workspace uses, and its tokens
    #[command(after_help = examples("delete office"))]
    Delete {
        /// The pool's name. `interlock pool list` or `interlock admin pool list` shows them
        pool: String,
    },
    /// Make and revoke the tokens with which runners join a pool
    #[command(subcommand)]
    Token(TokenCommand),
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make a token, and print it this once
    #[command(after_help = examples("token create office rack-1 > runner-token"))]
    Create {
        /// The pool's name. `interlock pool list` or `interlock admin pool list` shows them
        pool: String,
        /// A name for the new token
        name: String,
    },
    /// Revoke a token. Its runners lose their plans, and finish the applies that have begun
    #[command(after_help = examples("token revoke office rack-1"))]
    Revoke {
        /// The pool's name. `interlock pool list` or `interlock admin pool list` shows them
        pool: String,
        /// The token's name or id. Showing the pool lists its tokens
        #[arg(value_name = "NAME|ID")]
        token: String,
    },
}

#[derive(Subcommand)]
pub enum AdminCommand {
    /// Manage the pools that every organization may use
    #[command(subcommand)]
    Pool(Manage),
    /// Limit an organization's jobs at once and stored bytes
    #[command(subcommand)]
    Quota(quota::Command),
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = &Session::open()?.org;
        match self {
            Command::Queue => output.show(&api.get(&["queue"]).await?, view::queue),
            Command::Quota => output.show(&api.get(&["quota"]).await?, |used| quota::table(vec![used])),
            Command::Pool(PoolCommand::Manage(command)) => command.run(api, &["pools"], output).await,
            Command::Pool(PoolCommand::Of { workspace }) => {
                output.show(&api.get(&["workspaces", &workspace, "pools"]).await?, view::of_workspace)
            }
            Command::Pool(PoolCommand::Set { workspace, pool, apply_pool }) => {
                let path = ["workspaces", &workspace, "pools"];
                output.show(
                    &api.send(Method::PUT, &path, &PoolChoice { pool, apply_pool }).await?,
                    super::request::changed,
                )
            }
        }
    }
}

impl AdminCommand {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = &Session::open()?.top;
        match self {
            AdminCommand::Pool(command) => command.run(api, &["admin", "pools"], output).await,
            AdminCommand::Quota(command) => command.run(api, output).await,
        }
    }
}

impl Manage {
    async fn run(self, api: &Api, pools: &[&str], output: Output) -> Result<()> {
        match self {
            Manage::List => output.show(&api.get(pools).await?, view::pools),
            Manage::Show { pool } => output.show(&api.get(&[pools, &[&pool]].concat()).await?, view::pool),
            Manage::Create { name } => output.show(&api.post(pools, &PoolName { name }).await?, view::pool),
            Manage::Delete { pool } => output.show(&api.delete(&[pools, &[&pool]].concat()).await?, super::done),
            Manage::Token(TokenCommand::Create { pool, name }) => {
                output.show(&api.post(&[pools, &[&pool, "tokens"]].concat(), &PoolName { name }).await?, view::issued)
            }
            Manage::Token(TokenCommand::Revoke { pool, token }) => {
                output.show(&api.delete(&[pools, &[&pool, "tokens", &token]].concat()).await?, super::done)
            }
        }
    }
}

fn examples(words: &str) -> String {
    example(&[&format!("interlock pool {words}"), &format!("interlock admin pool {words}")])
}
