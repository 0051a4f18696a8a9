//! A repository's connection to its forge.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::forges::{ForgeConnection, ForgeHealth, ForgeKind, NewForge, WebhookState};
use interlock_protocol::client::Method;

use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Session;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Connect a repository to GitHub, GitLab or Gitea, for previews on pull requests
    #[command(subcommand)]
    Forge(ForgeCommand),
}

#[derive(Subcommand)]
pub enum ForgeCommand {
    /// Connect a repository's forge and install its webhook, or change the connection's credentials
    #[command(after_help = example(&[
        "interlock forge connect infra --token-stdin < token.txt",
        "interlock forge connect infra --app-id 123456 --app-key-file app.pem",
        "interlock forge connect infra --forge gitlab --forge-url https://git.example.com --token-stdin < token.txt",
    ]))]
    Connect {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
        /// Read the forge's access token from standard input
        #[arg(long)]
        token_stdin: bool,
        #[command(flatten)]
        forge: Box<ForgeArgs>,
    },
    /// Show a repository's connection, and how the last calls went
    #[command(after_help = example(&["interlock forge show infra"]))]
    Show {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
    },
    /// Try the credentials, install the webhook anew, and send what the forge has missed
    #[command(after_help = example(&["interlock forge check infra"]))]
    Check {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
    },
    /// Remove the webhook and forget the credentials. While a workspace uses the repository, this takes a second person
    #[command(after_help = example(&["interlock forge disconnect infra"]))]
    Disconnect {
        /// The repository's name. `interlock repo list` shows them
        repo: String,
    },
}

#[derive(Args, Default, PartialEq)]
pub struct ForgeArgs {
    /// The kind of forge
    #[arg(long, value_name = "KIND", value_parser = super::one_of::<ForgeKind>(&["github", "gitlab", "gitea", "forgejo"]))]
    forge: Option<ForgeKind>,
    /// The forge's address, where that is not the repository's host
    #[arg(long, value_name = "URL")]
    forge_url: Option<String>,
    /// The repository's name on the forge, where its address does not tell
    #[arg(long, value_name = "OWNER/NAME")]
    forge_project: Option<String>,
    /// GitHub: the App's ID or client ID, instead of a token
    #[arg(long, value_name = "ID", requires = "app_key_file", conflicts_with = "token_stdin")]
    app_id: Option<String>,
    /// GitHub: the file that holds the App's private key
    #[arg(long, value_name = "FILE", requires = "app_id")]
    app_key_file: Option<PathBuf>,
    /// The name of the overall status, which begins those of the workspaces [default: interlock]
    #[arg(long, value_name = "NAME")]
    status_name: Option<String>,
    /// Who installs the webhook. With `manual`, the credentials need not administer the project [default: auto]
    #[arg(long, value_name = "MODE", value_parser = ["auto", "manual"])]
    webhook: Option<String>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Forge(command), api) = (self, Session::open()?.org);
        let show = |connection: ForgeConnection| details(&connection);
        match command {
            ForgeCommand::Connect { repo, token_stdin, forge } => {
                let new = forge.read(token_stdin.then(|| input::secret("Token")).transpose()?)?;
                output.show(&api.send(Method::PUT, &["repos", &repo, "forge"], &new).await?, show)
            }
            ForgeCommand::Show { repo } => output.show(&api.get(&["repos", &repo, "forge"]).await?, show),
            ForgeCommand::Check { repo } => output.show(&api.act(&["repos", &repo, "forge", "check"]).await?, show),
            ForgeCommand::Disconnect { repo } => {
                output.show(&api.delete(&["repos", &repo, "forge"]).await?, super::request::changed)
            }
        }
    }
}

impl ForgeArgs {
    pub fn is_given(&self) -> bool {
        *self != ForgeArgs::default()
    }

    pub fn read(&self, token: Option<String>) -> Result<NewForge> {
        Ok(NewForge {
            kind: self.forge,
            api_url: self.forge_url.clone(),
            project: self.forge_project.clone(),
            token,
            app_id: self.app_id.clone(),
            app_private_key: self.app_key_file.as_deref().map(input::text_file).transpose()?,
            status_name: self.status_name.clone(),
            install_webhook: self.webhook.as_deref().map(|mode| mode == "auto"),
        })
    }
}

pub fn health(connection: &ForgeConnection) -> Text {
    let tone = match connection.health {
        ForgeHealth::Working => Tone::Good,
        ForgeHealth::Limited | ForgeHealth::Throttled => Tone::Caution,
        ForgeHealth::Failing => Tone::Danger,
    };
    tone.of(connection.health.to_string())
}

pub fn details(connection: &ForgeConnection) -> Page {
    let ForgeConnection { repo, kind, project, account, .. } = connection;
    let mut page = Page::saying(Tone::Strong.of(format!("{repo} is connected to {project} on {kind}")));
    let webhook = match connection.webhook {
        WebhookState::Installing => "being installed",
        WebhookState::Installed => "installed",
        WebhookState::Failed => "not installed",
        WebhookState::Manual => "left to you",
    };
    let heard = connection.heard_at.map_or_else(|| "none yet".to_owned(), format::time);
    page.fields([
        ("Connection", health(connection)),
        ("Paused until", connection.throttled_until.map(format::time).as_deref().into()),
        ("API", connection.api_url.as_str().into()),
        ("Acts as", format!("{account} ({})", if connection.is_app { "App" } else { "token" }).into()),
        ("Token expires", connection.token_expires_at.map(format::time).as_deref().into()),
        ("Fetches with", if connection.fetches { "these credentials" } else { "the repository's own access" }.into()),
        ("Webhook", webhook.into()),
        ("Last delivery", heard.into()),
        ("Status to require", connection.status_name.as_str().into()),
    ]);
    for (heading, problems) in [("What failed", &connection.errors), ("Missing permissions", &connection.missing)] {
        if !problems.is_empty() {
            page.section(Tone::Danger.of(heading), |page| {
                problems.iter().for_each(|problem| page.paragraph(Tone::Plain, problem));
            });
        }
    }
    if matches!(connection.health, ForgeHealth::Failing | ForgeHealth::Limited) {
        page.step("Once that is mended, try again and send what the forge has missed:", &["forge", "check", repo]);
    }
    page
}
