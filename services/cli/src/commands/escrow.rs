//! Escrow, readiness and drills.

mod drill;
mod rehearsal;
mod view;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, Subcommand};
use interlock_connectors::escrow::Recipients;
use interlock_protocol::api::Reason;
use interlock_protocol::api::escrow::{EscrowCheck, NewEscrow};
use interlock_protocol::client::Method;

use super::request;
use super::state::Why;
use crate::output::{self, Output};
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Keep a copy of every state in a second place, encrypted to your own age keys
    #[command(subcommand)]
    Escrow(EscrowCommand),
    /// Say for each workspace whether it is versioned and escrowed, and when a restore was last rehearsed
    #[command(after_help = example(&["interlock readiness"]))]
    Readiness,
}

#[derive(Subcommand)]
pub enum EscrowCommand {
    /// Ask to set up escrow, or to replace its whole setting. Another approver confirms it
    #[command(after_help = example(&[
        "interlock escrow set /mnt/escrow --recipients-file recipients.txt --reason 'A second copy'",
        "interlock escrow set s3://acme-escrow/state --region eu-west-1 --access-key-id ID --secret-key-stdin --recipient age1… --reason 'A second account' < secret.txt",
    ]))]
    Set(Box<SetArgs>),
    /// Show how far behind the copy is, and what it shares with what it protects
    #[command(after_help = example(&["interlock escrow show"]))]
    Show,
    /// Read back the copy of each current state, and copy again what is missing or altered
    #[command(after_help = example(&["interlock escrow check"]))]
    Check,
    /// Try a failing copy again now
    #[command(after_help = example(&["interlock escrow retry"]))]
    Retry,
    /// Ask to stop copying. The copies stay. Another approver confirms it
    #[command(after_help = example(&["interlock escrow remove --reason 'The bucket is being closed'"]))]
    Remove(Why),
}

#[derive(Args)]
#[command(group(ArgGroup::new("recipients").args(["recipient", "recipients_file"]).required(true).multiple(true)))]
pub struct SetArgs {
    /// s3://BUCKET/PREFIX, or the absolute path of a directory on the server
    target: String,
    /// A public age key, which begins with age1. Repeat it for each
    #[arg(long, value_name = "KEY")]
    recipient: Vec<String>,
    /// A file of public age keys, one a line
    #[arg(long, value_name = "FILE")]
    recipients_file: Vec<PathBuf>,
    /// The bucket's region [default: us-east-1]
    #[arg(long)]
    region: Option<String>,
    /// For a service other than Amazon S3
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The AWS account that owns the bucket [default: that of the access key]
    #[arg(long, value_name = "ID")]
    account: Option<String>,
    /// Of an access key that only escrow uses
    #[arg(long, value_name = "ID", requires = "secret_key_stdin")]
    access_key_id: Option<String>,
    /// Read its secret from standard input
    #[arg(long, requires = "access_key_id")]
    secret_key_stdin: bool,
    #[command(flatten)]
    why: Why,
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// Rehearse a recovery: open the escrowed copy on this machine, compare it, and plan against it
    #[command(after_help = example(&[
        "interlock state drill shop --identity key.txt",
        "interlock state drill shop --identity key.txt --repo ~/infra --var-file prod.tfvars",
    ]))]
    Drill(drill::DrillArgs),
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Escrow(command) => command.run(api, output).await,
            Command::Readiness => output.show(&api.get(&["readiness"]).await?, view::readiness),
        }
    }
}

impl EscrowCommand {
    async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            EscrowCommand::Set(args) => {
                let changed = api.send(Method::PUT, &["escrow"], &args.into_body()?).await?;
                output.show(&changed, request::changed)?;
                // Whoever acts alone reads no request, which is where a second person finds the warnings.
                if changed["request"].is_null() {
                    view::warnings(&output::read(&api.get(&["escrow"]).await?)?).for_each(output::note);
                }
                Ok(())
            }
            EscrowCommand::Show => output.show(&api.get(&["escrow"]).await?, view::escrow),
            EscrowCommand::Retry => output.show(&api.act(&["escrow", "retry"]).await?, view::escrow),
            EscrowCommand::Check => {
                let reply = api.act(&["escrow", "check"]).await?;
                output.show(&reply, view::check)?;
                let is_whole = output::read::<EscrowCheck>(&reply)?.lost.is_empty();
                ensure!(is_whole, "Copies were lost, and are being made again. Find out who else writes there.");
                Ok(())
            }
            EscrowCommand::Remove(why) => {
                let changed = api.post(&["escrow", "remove"], &Reason { reason: Some(why.reason) }).await?;
                output.show(&changed, request::changed)
            }
        }
    }
}

impl SetArgs {
    fn into_body(self) -> Result<NewEscrow> {
        let files = self.recipients_file.iter().map(|file| input::text_file(file));
        let texts: Vec<String> = self.recipient.into_iter().map(Ok).chain(files).collect::<Result<_>>()?;
        Ok(NewEscrow {
            target: self.target,
            // Read here too, so that a private key given by mistake never leaves this machine.
            recipients: Recipients::parse(&texts)?.into_keys(),
            region: self.region,
            endpoint: self.endpoint,
            account: self.account,
            access_key_id: self.access_key_id,
            secret_access_key: self.secret_key_stdin.then(|| input::secret("Secret access key")).transpose()?,
            reason: self.why.reason,
        })
    }
}

impl StateCommand {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let StateCommand::Drill(args) = self;
        drill::run(args, api, output).await
    }
}
