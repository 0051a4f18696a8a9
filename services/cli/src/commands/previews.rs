//! Pull requests and their previews.

pub mod view;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use interlock_protocol::api::previews::{AllowCommit, PreviewAgain, PreviewSetting, PullQuery};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::{Output, Page};
use crate::session::{Api, Session};

#[derive(Subcommand)]
pub enum Command {
    /// See, allow and repeat the previews of pull requests
    #[command(subcommand)]
    Pull(PullCommand),
}

#[derive(Subcommand)]
pub enum PullCommand {
    /// List open pull requests, the last to change first
    #[command(after_help = example(&["interlock pull list", "interlock pull list --workspace shop --all"]))]
    List {
        /// Only those of this repository
        #[arg(long)]
        repo: Option<String>,
        /// Only those that concern this workspace
        #[arg(long)]
        workspace: Option<String>,
        /// Include closed and merged ones
        #[arg(long)]
        all: bool,
        /// Only the first N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show a pull request with the preview of each workspace that it concerns
    #[command(after_help = example(&["interlock pull show infra 42"]))]
    Show {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
        /// The pull request's number. `interlock pull list` shows the open ones
        number: String,
    },
    /// Let one commit from a fork, or from someone without write access, be planned
    #[command(after_help = example(&["interlock pull allow infra 42 --commit 9fceb02d0ae598e95dc970b74767f19372d61af8"]))]
    Allow {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
        /// The pull request's number. `interlock pull list` shows the open ones
        number: String,
        /// The full hash of the commit that you have read
        #[arg(long)]
        commit: String,
    },
    /// Preview a pull request again, on the base and the state as they are now
    #[command(after_help = example(&["interlock pull preview infra 42 --workspace shop"]))]
    Preview {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
        /// The pull request's number. `interlock pull list` shows the open ones
        number: String,
        /// Only in this workspace
        #[arg(long)]
        workspace: Option<String>,
    },
    /// Read a repository's open pull requests from its forge now
    #[command(after_help = example(&["interlock pull sync infra"]))]
    Sync {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
    },
    /// Show whether a workspace previews pull requests, or switch that. Switching on takes a second person
    #[command(after_help = example(&["interlock pull previews shop off"]))]
    Previews {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Switch previews on or off. Leave it out to see which they are
        #[arg(value_parser = PossibleValuesParser::new(["on", "off"]).map(|word| word == "on"), action = clap::ArgAction::Set)]
        switch: Option<bool>,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let Command::Pull(command) = self;
        command.run(&Session::open()?.org, output).await
    }
}

impl PullCommand {
    async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            PullCommand::List { repo, workspace, all, limit } => {
                let filter = PullQuery { repo, workspace, all, limit: None, skip: None };
                let query = |skip, limit| PullQuery { skip, limit, ..filter.clone() };
                output.show(&api.pages_by_place(&["pulls"], "url", limit, query).await?, view::list)
            }
            PullCommand::Sync { repo } => output.show(&api.act(&["repos", &repo, "pulls", "sync"]).await?, view::list),
            PullCommand::Show { repo, number } => {
                output.show(&api.get(&["repos", &repo, "pulls", &number]).await?, view::details)
            }
            PullCommand::Allow { repo, number, commit } => {
                let pull = api.post(&["repos", &repo, "pulls", &number, "allow"], &AllowCommit { commit }).await?;
                output.show(&pull, view::details)
            }
            PullCommand::Preview { repo, number, workspace } => {
                let pull =
                    api.post(&["repos", &repo, "pulls", &number, "preview"], &PreviewAgain { workspace }).await?;
                output.show(&pull, view::details)
            }
            PullCommand::Previews { workspace, switch: Some(enabled) } => {
                let path = ["workspaces", &workspace, "previews"];
                output.show(&api.send(Method::PUT, &path, &PreviewSetting { enabled }).await?, super::request::changed)
            }
            PullCommand::Previews { workspace, switch: None } => {
                output.show(&api.get(&["workspaces", &workspace, "previews"]).await?, |PreviewSetting { enabled }| {
                    Page::saying(format!("Previews are {} in {workspace}.", if enabled { "on" } else { "off" }))
                })
            }
        }
    }
}
