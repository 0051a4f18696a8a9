//! The audit log.

pub(super) mod export;
mod report;
mod stream;
pub(super) mod view;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use interlock_protocol::api::{AuditQuery, DestroyedQuery, LifeQuery, WeakeningQuery, WeakeningStatus};
use interlock_protocol::audit_report::{Period, PeriodError};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::Output;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Name the commit, author, signers and reason behind everything destroyed that matches
    #[command(after_help = example(&["interlock audit who-destroyed '*orders*'"]))]
    WhoDestroyed {
        /// Matches whole addresses, former addresses, types and real identifiers, with * and ?
        pattern: String,
        #[command(flatten)]
        scope: Scope,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// List events, newest first
    #[command(after_help = example(&["interlock audit search '*orders*'", "interlock audit search --person ann --since 2030-01-01"]))]
    Search(Box<SearchArgs>),
    /// Show what was done to one resource and to its guards, through every move
    #[command(after_help = example(&["interlock audit resource prod aws_db_instance.orders"]))]
    Resource {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The resource's address, such as aws_db_instance.orders
        address: String,
    },
    /// List the guards that were weakened: by whom, whether that was applied, and whether they are back
    #[command(after_help = example(&["interlock audit overrides", "interlock audit overrides --status in_force"]))]
    Overrides {
        /// Matches whole addresses of blocks, with * and ?
        pattern: Option<String>,
        /// in_force: applied, and the guard is not back
        #[arg(long, value_parser = statuses())]
        status: Option<WeakeningStatus>,
        #[command(flatten)]
        scope: Scope,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Report every change, every exception, or who held which role
    #[command(after_help = example(&[
        "interlock audit report changes --since 2030-01-01 --until 2030-03-31 --csv > changes.csv",
        "interlock audit report exceptions --export audit.jsonl --key \"$(cat audit.key)\"",
    ]))]
    Report(report::ReportArgs),
    /// Print every event as JSON Lines, oldest first, sealed by a signed checkpoint
    #[command(after_help = example(&["interlock audit export > audit.jsonl"]))]
    Export,
    /// Print the public key that checks this organization's exports. Keep a copy away from the server
    #[command(after_help = example(&["interlock audit key > audit.key"]))]
    Key {
        /// Print the keys before it instead, newest first, for exports from before a rotation
        #[arg(long)]
        earlier: bool,
    },
    /// Print a signed checkpoint of the log as it is now. Kept away from the server, it shows any later rewrite
    #[command(after_help = example(&["interlock audit checkpoint > checkpoint.json"]))]
    Checkpoint,
    /// Check that no event of an export was edited, removed or reordered. Needs no server
    #[command(after_help = example(&["interlock audit verify audit.jsonl --key \"$(cat audit.key)\" --checkpoint checkpoint.json"]))]
    Verify {
        /// The export, or - for standard input
        file: PathBuf,
        /// The word that `interlock audit key` printed, before or after any rotation that the export holds
        #[arg(long)]
        key: String,
        /// An earlier checkpoint or export, whose history this one must continue; repeats
        #[arg(long, value_name = "FILE")]
        checkpoint: Vec<PathBuf>,
    },
    /// Send every event to a SIEM or another service, by signed webhook
    #[command(subcommand)]
    Stream(stream::Command),
}

#[derive(Args, Clone)]
pub struct Scope {
    /// Only this workspace, which may have been deleted
    #[arg(long)]
    workspace: Option<String>,
    /// The first day, in UTC, such as 2030-01-31, or a time such as 2030-01-31T17:30:00Z
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<String>,
    /// The last day, or the first time to leave out
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<String>,
}

#[derive(Args)]
pub struct SearchArgs {
    /// Matches whole addresses, types and real identifiers, with * and ?
    pattern: Option<String>,
    /// Matches addresses alone
    #[arg(long, value_name = "PATTERN")]
    address: Option<String>,
    /// Matches types alone
    #[arg(long = "type", value_name = "PATTERN")]
    resource_type: Option<String>,
    /// Matches real identifiers alone
    #[arg(long, value_name = "PATTERN")]
    real_id: Option<String>,
    /// Only events in which this person acted, wrote, signed, approved or was concerned
    #[arg(long, value_name = "NAME|EMAIL")]
    person: Option<String>,
    /// Only what this person or token did
    #[arg(long)]
    actor: Option<String>,
    /// Only events of this run
    #[arg(long)]
    run: Option<String>,
    /// Only events of this kind, such as run.signed, or of this family, such as run
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// Only events with a lower number, to go on where --limit stopped
    #[arg(long, value_name = "SEQ")]
    before: Option<i64>,
    /// Only the newest N [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = || Session::open().map(|session| session.org);
        match self {
            Command::WhoDestroyed { pattern, scope: Scope { workspace, since, until }, limit } => {
                let filter = DestroyedQuery { pattern, workspace, since, until, before: None, limit: None };
                let query = |before, limit| DestroyedQuery { before, limit, ..filter.clone() };
                let found = api()?.pages(&["audit", "who-destroyed"], "seq", limit, query).await?;
                output.show(&found, |found| view::destructions(found, &filter.pattern))
            }
            Command::Search(search) => {
                let (limit, filter) = (search.limit, search.into_query());
                let query = |before: Option<i64>, limit| AuditQuery {
                    before: before.or(filter.before),
                    limit,
                    ..filter.clone()
                };
                let found = api()?.pages(&["audit", "events"], "seq", limit, query).await?;
                output.show(&found, |found| view::events(found, filter.kind.as_deref()))
            }
            Command::Resource { workspace, address } => {
                let life = api()?.query(Method::GET, &["audit", "resource"], &LifeQuery { workspace, address }).await?;
                output.show(&life, view::life)
            }
            Command::Overrides { pattern, status, scope: Scope { workspace, since, until }, limit } => {
                let filter = WeakeningQuery { pattern, workspace, status, since, until, before: None, limit: None };
                let query = |before, limit| WeakeningQuery { before, limit, ..filter.clone() };
                output.show(&api()?.pages(&["audit", "overrides"], "seq", limit, query).await?, view::weakenings)
            }
            Command::Report(report) => report.run(output).await,
            Command::Export => export::print(&api()?, &["audit", "export"], output).await,
            Command::Key { earlier } => {
                output.show(&api()?.get(&["audit", "key"]).await?, |key| view::key(key, earlier))
            }
            Command::Checkpoint => {
                output.document(format!("{}\n", api()?.get(&["audit", "checkpoint"]).await?).as_bytes())
            }
            Command::Verify { file, key, checkpoint } => export::verify(&file, &key, &checkpoint, output),
            Command::Stream(command) => command.run(&api()?, output).await,
        }
    }
}

impl SearchArgs {
    fn into_query(self) -> AuditQuery {
        let SearchArgs { pattern, address, resource_type, real_id, person, actor, run, kind, scope, before, .. } = self;
        let Scope { workspace, since, until } = scope;
        AuditQuery {
            pattern,
            address,
            resource_type,
            real_id,
            person,
            since,
            until,
            workspace,
            run,
            kind,
            actor,
            before,
            limit: None,
        }
    }
}

fn date(text: &str) -> Result<String, PeriodError> {
    Period::parse(Some(text), None).map(|_| text.to_owned())
}

fn statuses() -> impl TypedValueParser<Value = WeakeningStatus> {
    PossibleValuesParser::new(["pending", "not_applied", "in_force", "restored", "gone"])
        .try_map(|name| name.parse::<WeakeningStatus>())
}
