//! The private hosts that organizations may reach.

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::installation::{AddressChange, AllowedAddress};

use crate::commands::done;
use crate::example;
use crate::output::{Output, Page, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List the allowed hosts and ranges
    #[command(after_help = example(&["interlock admin address list"]))]
    List,
    /// Allow a private host or range, on every port, for every organization's repositories, streams, escrow, sign-in and jobs
    #[command(after_help = example(&["interlock admin address allow git.corp.example --reason 'Our git host'", "interlock admin address allow 10.20.0.0/16"]))]
    Allow(Change),
    /// Take a host or range off the list
    #[command(after_help = example(&["interlock admin address remove 10.20.0.0/16"]))]
    Remove(Change),
}

#[derive(Args)]
pub struct Change {
    /// A host name, *. and a domain, an IP address, or a range
    address: String,
    /// Why, for the audit log
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List => output.show(&api.get(&["admin", "addresses"]).await?, list),
            Command::Allow(Change { address, reason }) => {
                output.show(&api.post(&["admin", "addresses"], &AddressChange { address, reason }).await?, allowed)
            }
            Command::Remove(Change { address, reason }) => output
                .show(&api.post(&["admin", "addresses", "remove"], &AddressChange { address, reason }).await?, done),
        }
    }
}

fn allowed(allowed: AllowedAddress) -> Page {
    Page::saying(format!("Every organization and its jobs may reach {}, on every port.", allowed.address))
}

fn list(addresses: Vec<AllowedAddress>) -> Page {
    let rows = addresses
        .into_iter()
        .map(|one| [one.address.into(), one.added_by.into(), format::time(one.created_at).into(), one.reason.into()]);
    Page::list(
        ["ADDRESS", "ADDED BY", "ADDED", "REASON"],
        rows,
        "No private address is on the list. `interlock admin address allow HOST` adds one.",
    )
}
