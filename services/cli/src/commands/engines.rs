//! Credentials for private registries and modules.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::TypedValueParser;
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::engines::{Credential, CredentialKind, SetCredential};

use crate::output::{Output, Page, format};
use crate::session::Session;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Let `init` fetch from private registries and git hosts
    #[command(subcommand)]
    Credential(CredentialCommand),
}

#[derive(Subcommand)]
pub enum CredentialCommand {
    /// Set or replace the organization's credential for a host. It can never be read back
    #[command(after_help = example(&[
        "interlock credential set registry registry.example.com --token-stdin < token.txt",
        "interlock credential set git-https git.example.com --token-stdin < token.txt",
        "interlock credential set git-ssh git.example.com --ssh-key-file deploy_key --host-key 'ssh-ed25519 AAAA…'",
    ]))]
    Set(SetArgs),
    /// List the hosts that have credentials
    #[command(after_help = example(&["interlock credential list"]))]
    List,
    /// Remove a credential
    #[command(after_help = example(&["interlock credential remove registry registry.example.com"]))]
    Remove {
        /// What the credential is for
        #[arg(value_parser = kinds())]
        kind: CredentialKind,
        /// The host that it is for. `interlock credential list` shows them
        host: String,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("secret").required(true))]
pub struct SetArgs {
    /// What the host serves, and how
    #[arg(value_parser = kinds())]
    kind: CredentialKind,
    /// Its name, with the port if that is not the usual one
    host: String,
    /// registry, git-https: read the token from standard input
    #[arg(long, group = "secret")]
    token_stdin: bool,
    /// git-https: the user name that goes with the token, where the host wants one
    #[arg(long)]
    username: Option<String>,
    /// git-ssh: the file that holds the private key, which has no passphrase
    #[arg(long, group = "secret", value_name = "FILE")]
    ssh_key_file: Option<PathBuf>,
    /// git-ssh: the host's public key, as ssh-keyscan prints it
    #[arg(long, value_name = "KEY")]
    host_key: Option<String>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Credential(command), api) = (self, Session::open()?.org);
        match command {
            CredentialCommand::Set(args) => output.show(&api.post(&["credentials"], &args.read()?).await?, saved),
            CredentialCommand::List => output.show(&api.get(&["credentials"]).await?, list),
            CredentialCommand::Remove { kind, host } => {
                output.show(&api.delete(&["credentials", kind.as_ref(), &host]).await?, super::done)
            }
        }
    }
}

impl SetArgs {
    fn read(self) -> Result<SetCredential> {
        ensure!(
            self.token_stdin != (self.kind == CredentialKind::GitSsh),
            "git-ssh takes --ssh-key-file, and the other kinds take --token-stdin."
        );
        let secret = self.ssh_key_file.as_deref().map_or_else(|| input::secret("Token"), input::text_file)?;
        Ok(SetCredential { kind: self.kind, host: self.host, secret, username: self.username, host_key: self.host_key })
    }
}

fn kinds() -> impl TypedValueParser<Value = CredentialKind> {
    super::one_of(&["registry", "git-https", "git-ssh"])
}

fn saved(Credential { kind, host, .. }: Credential) -> Page {
    Page::saying(format!("The {kind} credential for {host} is saved. Every workspace uses it from its next plan on."))
}

fn list(credentials: Vec<Credential>) -> Page {
    let rows = credentials.into_iter().map(|Credential { kind, host, updated_by, updated_at, .. }| {
        [kind.to_string().into(), host.into(), updated_by.into(), format::time(updated_at).into()]
    });
    let when_empty = "No credentials. `interlock credential set KIND HOST --token-stdin` adds one.";
    Page::list(["KIND", "HOST", "SET BY", "SET AT"], rows, when_empty)
}
