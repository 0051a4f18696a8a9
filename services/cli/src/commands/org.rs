//! Organizations.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{NewOrg, Org};

use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Create an organization, with you as its first admin
    #[command(after_help = example(&["interlock org create acme"]))]
    Create { name: String },
    /// List your organizations
    #[command(after_help = example(&["interlock org list"]))]
    List,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Create { name } => output.show(&api.post(&["orgs"], &NewOrg { name }).await?, created),
            Command::List => output.show(&api.get(&["orgs"]).await?, list),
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
