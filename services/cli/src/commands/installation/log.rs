//! The installation's own audit log.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::CheckpointQuery;

use crate::commands::audit::{export, view};
use crate::example;
use crate::output::Output;
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List what administrators did, newest first
    #[command(after_help = example(&["interlock admin audit list --limit 20"]))]
    List {
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print every event as JSON Lines, sealed by a signed checkpoint, for `interlock audit verify`
    #[command(after_help = example(&["interlock admin audit export > installation.jsonl"]))]
    Export,
    /// Print the public key that checks those exports
    #[command(after_help = example(&["interlock admin audit key > installation.key"]))]
    Key {
        /// Print the keys before it instead, newest first
        #[arg(long)]
        earlier: bool,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List { limit } => {
                let query = |before, limit| CheckpointQuery { before, limit };
                let events = api.pages(&["admin", "audit", "events"], "seq", limit, query).await?;
                output.show(&events, |events| view::events(events, None))
            }
            Command::Export => export::print(api, &["admin", "audit", "export"], output).await,
            Command::Key { earlier } => {
                output.show(&api.get(&["admin", "audit", "key"]).await?, |key| view::key(key, earlier))
            }
        }
    }
}
