//! Workspaces: a directory on a branch, with its state and its gates.

mod view;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::{Engine, NewWorkspace, Reason, StateMode, WorkspaceChange};
use interlock_protocol::client::Method;

use super::{engines, one_of, replacement, request, seconds};
use crate::example;
use crate::output::Output;
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Create a workspace, and queue its first run
    #[command(after_help = example(&[
        "interlock workspace create shop --repo infra --dir envs/shop",
        "interlock workspace create dns --repo infra --dir dns --auto-apply --stateful 'aws_route53_zone.*'",
    ]))]
    Create(CreateArgs),
    /// List the workspaces, each with its newest run
    #[command(after_help = example(&["interlock workspace list"]))]
    List,
    /// Show a workspace's settings, and any hold with its way out
    #[command(after_help = example(&["interlock workspace show shop"]))]
    Show {
        /// The workspace's name. `interlock workspace list` shows them
        name: String,
    },
    /// Change settings. A change that weakens a gate takes a second person
    #[command(after_help = example(&["interlock workspace update shop --auto-apply false --plan-ttl 4h"]))]
    #[command(override_usage = "interlock workspace update <NAME> <OPTIONS>")]
    Update(UpdateArgs),
    /// Delete a workspace, but none of its resources. While it has some, this takes a second person
    #[command(after_help = example(&["interlock workspace delete shop --reason 'Now part of platform'"]))]
    Delete {
        /// The workspace's name. `interlock workspace list` shows them
        name: String,
        /// Why, for the second person and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

#[derive(Args)]
pub struct CreateArgs {
    /// A name for the new workspace
    name: String,
    /// A name from `interlock repo list`
    #[arg(long)]
    repo: String,
    /// The root module's directory in the repository [default: its top]
    #[arg(long)]
    dir: Option<String>,
    /// The only branch that is applied [default: the repository's default branch]
    #[arg(long)]
    branch: Option<String>,
    /// The program that plans and applies [default: tofu if the server has it, else terraform]
    #[arg(long, value_parser = engines())]
    engine: Option<Engine>,
    /// Pin a version, or a constraint such as '~> 1.9.0' [default: what the repository asks for]
    #[arg(long, value_name = "VERSION")]
    engine_version: Option<String>,
    /// Who keeps the state: Interlock, or the configuration's own backend. Without it, the backend if one is declared
    #[arg(long, value_parser = one_of::<StateMode>(&["managed", "external"]))]
    state: Option<StateMode>,
    /// Nothing exists yet, although the configuration declares a backend
    #[arg(long)]
    new: bool,
    /// Apply plans that need no signature without waiting for approval
    #[arg(long)]
    auto_apply: bool,
    /// Let approvers sign their own changes
    #[arg(long)]
    self_sign_off: bool,
    /// Treat matching addresses or types as holding data. Repeats
    #[arg(long, value_name = "PATTERN")]
    stateful: Vec<String>,
    /// Give it a label, which selects policy and freezes. Repeats
    #[arg(long, value_delimiter = ',')]
    label: Vec<String>,
    /// How long a plan can wait before it goes stale, such as 4h [default: the server's]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    plan_ttl: Option<u32>,
    /// The pool whose runners plan and apply [default: default]
    #[arg(long)]
    pool: Option<String>,
    /// Another pool for applies
    #[arg(long, value_name = "POOL")]
    apply_pool: Option<String>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct UpdateArgs {
    /// The workspace's name. `interlock workspace list` shows them
    name: String,
    /// Track another repository
    #[arg(long, group = "change")]
    repo: Option<String>,
    /// Track another directory
    #[arg(long, group = "change")]
    dir: Option<String>,
    /// Track another branch
    #[arg(long, group = "change")]
    branch: Option<String>,
    /// The program that plans and applies
    #[arg(long, group = "change", value_parser = engines())]
    engine: Option<Engine>,
    /// Pin a version, or a constraint such as '~> 1.9.0'
    #[arg(long, group = "change", value_name = "VERSION")]
    engine_version: Option<String>,
    /// Remove the pin, and follow the repository's version file or required_version
    #[arg(long, group = "change", conflicts_with = "engine_version")]
    clear_engine_version: bool,
    /// Nothing exists yet, although the configuration declares a backend
    #[arg(long, group = "change")]
    new: bool,
    /// Apply plans that need no signature without waiting for approval
    #[arg(long, group = "change", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    auto_apply: Option<bool>,
    /// Let approvers sign their own changes
    #[arg(long, group = "change", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    self_sign_off: Option<bool>,
    /// Replace the patterns of addresses or types that hold data. Repeats
    #[arg(long, group = "change", value_name = "PATTERN")]
    stateful: Vec<String>,
    /// Remove all of those patterns
    #[arg(long, group = "change", conflicts_with = "stateful")]
    clear_stateful: bool,
    /// Replace its labels, which select policy and freezes. Repeats
    #[arg(long, group = "change", value_delimiter = ',')]
    label: Vec<String>,
    /// Remove all of its labels
    #[arg(long, group = "change", conflicts_with = "label")]
    clear_labels: bool,
    /// How long a plan can wait before it goes stale, such as 4h
    #[arg(long, group = "change", value_name = "DURATION", value_parser = seconds)]
    plan_ttl: Option<u32>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Create(args) => output.show(&api.post(&["workspaces"], &args.into_body()).await?, view::details),
            Command::List => output.show(&api.get(&["workspaces"]).await?, view::list),
            Command::Show { name } => output.show(&api.get(&["workspaces", &name]).await?, view::details),
            Command::Update(args) => {
                let name = args.name.clone();
                let reply = api.send(Method::PATCH, &["workspaces", &name], &args.into_body()).await?;
                output.show(&reply, request::changed)
            }
            Command::Delete { name, reason } => {
                let reply = api.query(Method::DELETE, &["workspaces", &name], &Reason { reason }).await?;
                output.show(&reply, request::changed)
            }
        }
    }
}

impl CreateArgs {
    fn into_body(self) -> NewWorkspace {
        NewWorkspace {
            name: self.name,
            repo: self.repo,
            dir: self.dir,
            branch: self.branch,
            engine: self.engine,
            engine_version: self.engine_version,
            state: self.state,
            new: self.new,
            auto_apply: self.auto_apply,
            self_sign_off: self.self_sign_off,
            stateful: self.stateful,
            labels: self.label,
            plan_ttl_seconds: self.plan_ttl,
            pool: self.pool,
            apply_pool: self.apply_pool,
        }
    }
}

impl UpdateArgs {
    fn into_body(self) -> WorkspaceChange {
        WorkspaceChange {
            repo: self.repo,
            dir: self.dir,
            branch: self.branch,
            engine: self.engine,
            engine_version: self.engine_version.or(self.clear_engine_version.then(String::new)),
            new: self.new.then_some(true),
            auto_apply: self.auto_apply,
            self_sign_off: self.self_sign_off,
            stateful: replacement(self.stateful, self.clear_stateful),
            policy: None,
            labels: replacement(self.label, self.clear_labels),
            plan_ttl_seconds: self.plan_ttl,
        }
    }
}
