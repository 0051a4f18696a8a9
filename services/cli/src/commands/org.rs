//! Organizations.

mod deletion;

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{NewOrg, Org};

use super::installation::org::tombstones;
use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Create an organization, with you as its first admin
    #[command(after_help = example(&["interlock org create acme"]))]
    Create {
        /// A name for the new organization
        name: String,
    },
    /// List your organizations
    #[command(after_help = example(&["interlock org list"]))]
    List,
    /// Ask to delete an organization for good. Another approver confirms it. No infrastructure is destroyed
    #[command(after_help = example(&["interlock org delete acme --confirm acme --recipient age1… --reason 'The team has moved'"]))]
    Delete(deletion::DeleteArgs),
    /// List the deleted organizations of which you were an admin
    #[command(after_help = example(&["interlock org exports"]))]
    Exports,
    /// Fetch a deleted organization's states, records and audit log, encrypted to its recipients
    #[command(after_help = example(&["interlock org export acme acme.tar.zst.age"]))]
    Export(deletion::ExportArgs),
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Create { name } => output.show(&api.post(&["orgs"], &NewOrg { name }).await?, created),
            Command::List => output.show(&api.get(&["orgs"]).await?, list),
            Command::Delete(args) => args.run(api, output).await,
            Command::Exports => output.show(&api.get(&["me", "exports"]).await?, |all| {
                tombstones(all, "No organization of yours was deleted.")
            }),
            Command::Export(args) => args.run(api, output).await,
        }
    }
}

pub fn role(org: &Org) -> String {
    org.role.map_or_else(|| "in single workspaces".to_owned(), |role| role.to_string())
}

fn created(org: Org) -> Page {
    let mut page = Page::saying(format!("Created the organization {}. You are its admin.", org.name));
    page.section("To work in it:".into(), |page| {
        page.line(Tone::Command.of(format!("export INTERLOCK_ORG={}", format::shell(&[&org.name]))));
    });
    page.section("So that you cannot sign your own commits there, name their address:".into(), |page| {
        page.line(Tone::Command.of("interlock user emails YOUR_NAME EMAIL"));
    });
    page
}

fn list(orgs: Vec<Org>) -> Page {
    let rows = orgs.iter().map(|org| [org.name.as_str().into(), role(org).into()]);
    Page::list(["NAME", "YOUR ROLE"], rows, "You are in no organization. Ask an admin of one to invite you.")
}
