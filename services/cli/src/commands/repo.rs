//! Git repositories.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::forges::WebhookState;
use interlock_protocol::api::{NewRepo, Repo, RepoAccess, RepoChange};
use interlock_protocol::client::Method;

use super::forges::{self, ForgeArgs};
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Connect a repository, and print its webhook's address and secret
    ///
    /// With --forge, pull requests get previews, the webhook is installed, and the token is the forge's.
    #[command(after_help = example(&[
        "interlock repo add infra https://github.com/acme/infra.git --forge github --token-stdin < token.txt",
        "interlock repo add infra https://git.example.com/acme/infra.git --token-stdin < token.txt",
        "interlock repo add infra git@git.example.com:acme/infra.git --ssh-key-file deploy_key --host-key 'ssh-ed25519 AAAA…'",
    ]))]
    Add {
        /// A name for the repository, by which workspaces refer to it
        name: String,
        /// An HTTPS or SSH address, or a path if the server runs with --allow-local
        url: String,
        #[command(flatten)]
        access: AccessArgs,
        #[command(flatten)]
        forge: Box<ForgeArgs>,
    },
    /// List the repositories
    #[command(after_help = example(&["interlock repo list"]))]
    List,
    /// Show a repository, and how its last fetch went
    #[command(after_help = example(&["interlock repo show infra"]))]
    Show {
        /// The repository's name. `interlock repo list` shows them
        name: String,
    },
    /// Change a repository's credentials or its webhook's secret
    #[command(after_help = example(&["interlock repo update infra --token-stdin < token.txt"]))]
    #[command(group = ArgGroup::new("change").required(true).multiple(true).args([
        "token_stdin", "username", "ssh_key_file", "ssh_passphrase_stdin", "host_key", "rotate_webhook_secret",
        "forget_credentials",
    ]))]
    #[command(override_usage = "interlock repo update <NAME> <OPTIONS>")]
    Update {
        /// The repository's name. `interlock repo list` shows them
        name: String,
        #[command(flatten)]
        access: AccessArgs,
        /// Make a new secret. The old one stops working at once
        #[arg(long)]
        rotate_webhook_secret: bool,
        /// Fetch with the forge's credentials from now on, or with none
        #[arg(long, conflicts_with_all = ["token_stdin", "ssh_key_file"])]
        forget_credentials: bool,
    },
    /// Fetch now, and plan the workspaces whose branch has moved
    #[command(after_help = example(&["interlock repo sync infra"]))]
    Sync {
        /// The repository's name. `interlock repo list` shows them
        name: String,
    },
    /// Disconnect a repository that no workspace uses
    #[command(after_help = example(&["interlock repo remove infra"]))]
    Remove {
        /// The repository's name. `interlock repo list` shows them
        name: String,
    },
}

#[derive(Args)]
pub struct AccessArgs {
    /// HTTPS: read the forge's access token from standard input
    #[arg(long, conflicts_with = "ssh_passphrase_stdin")]
    token_stdin: bool,
    /// The user name that goes with the token or key, where the forge wants one
    #[arg(long)]
    username: Option<String>,
    /// SSH: the file that holds the private key
    #[arg(long, value_name = "FILE")]
    ssh_key_file: Option<PathBuf>,
    /// SSH: read the key's passphrase from standard input
    #[arg(long)]
    ssh_passphrase_stdin: bool,
    /// SSH: the host's public key, which is pinned
    #[arg(long, value_name = "KEY")]
    host_key: Option<String>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Add { name, url, access, forge } => {
                let mut access = access.read()?;
                let forge = forge.is_given().then(|| forge.read(access.token.take())).transpose()?;
                let repo = NewRepo { name, url: absolute_if_local(url), access, forge };
                output.show(&api.post(&["repos"], &repo).await?, added)
            }
            Command::List => output.show(&api.get(&["repos"]).await?, list),
            Command::Show { name } => output.show(&api.get(&["repos", &name]).await?, |repo| details(&repo)),
            Command::Update { name, access, rotate_webhook_secret, forget_credentials } => {
                let change = RepoChange { access: access.read()?, rotate_webhook_secret, forget_credentials };
                output.show(&api.send(Method::PATCH, &["repos", &name], &change).await?, |repo| details(&repo))
            }
            Command::Sync { name } => output.show(&api.act(&["repos", &name, "sync"]).await?, |repo| details(&repo)),
            Command::Remove { name } => output.show(&api.delete(&["repos", &name]).await?, super::done),
        }
    }
}

impl AccessArgs {
    fn read(self) -> Result<RepoAccess> {
        Ok(RepoAccess {
            username: self.username,
            ssh_key: self.ssh_key_file.as_deref().map(input::text_file).transpose()?,
            token: self.token_stdin.then(|| input::secret("Token")).transpose()?,
            ssh_passphrase: self.ssh_passphrase_stdin.then(|| input::secret("Passphrase")).transpose()?,
            host_key: self.host_key,
        })
    }
}

/// The server has a working directory of its own, so a relative path means nothing to it.
fn absolute_if_local(url: String) -> String {
    let local = Some(Path::new(&url)).filter(|path| path.is_relative()).and_then(|path| path.canonicalize().ok());
    local.and_then(|path| path.into_os_string().into_string().ok()).unwrap_or(url)
}

fn added(repo: Repo) -> Page {
    let mut page = details(&repo);
    page.step(
        "Next, create a workspace for each directory that you apply:",
        &["workspace", "create", "NAME", "--repo", &repo.name, "--dir", "DIR"],
    );
    page.step("Or, in a checkout, have them all found:", &["discover"]);
    page
}

fn details(repo: &Repo) -> Page {
    let mut page = Page::saying(Tone::Strong.of(format!("Repository {}", repo.name)));
    page.fields([
        ("URL", repo.url.as_str().into()),
        ("Fetched", fetched(repo)),
        ("Webhook URL", repo.webhook_url.as_str().into()),
        ("Webhook secret", repo.webhook_secret.as_deref().into()),
    ]);
    if let Some(forge) = &repo.forge {
        page.gap();
        page.append(forges::details(forge));
    }
    if repo.webhook_secret.is_some() && repo.forge.as_ref().is_none_or(|forge| forge.webhook == WebhookState::Manual) {
        page.gap();
        page.line("The secret is shown only this once. Give both to the forge, as a JSON webhook for pushes and pull requests.");
        page.line("Without a webhook, Interlock notices a merge when it next polls.");
    }
    if let Some(error) = &repo.error {
        page.section(Tone::Danger.of("The last fetch failed"), |page| page.paragraph(Tone::Plain, error));
    }
    page
}

fn fetched(repo: &Repo) -> Text {
    repo.fetched_at.map_or_else(|| "not yet".to_owned(), format::time).into()
}

fn list(repos: Vec<Repo>) -> Page {
    let rows = repos.iter().map(|repo| {
        let health = if repo.error.is_some() { Tone::Danger.of("failing") } else { Tone::Good.of("ok") };
        let forge = repo.forge.as_ref().map_or_else(|| "none".into(), forges::health);
        [repo.name.as_str().into(), health, forge, fetched(repo), repo.url.as_str().into()]
    });
    Page::list(
        ["NAME", "STATUS", "FORGE", "FETCHED", "URL"],
        rows,
        "No repositories. `interlock repo add NAME URL` connects one.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_relative_path_that_exists_is_rewritten() {
        let here = std::env::current_dir().unwrap().canonicalize().unwrap();
        assert_eq!(absolute_if_local(".".into()), here.to_str().unwrap());
        for url in ["https://git.example.com/a.git", "git@git.example.com:a.git", "/srv/../a", "./absent"] {
            assert_eq!(absolute_if_local(url.into()), url);
        }
    }
}
