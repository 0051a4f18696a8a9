//! Organizations, as the installation's administrators see them.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::installation::{FoundedTenant, NewTenant, Tenant, Tombstone};
use interlock_rules::pools::Size;

use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List every organization, with what it uses
    #[command(after_help = example(&["interlock admin org list"]))]
    List,
    /// Create an organization for others, and invite its first admin. Until they join, doing it again invites anew
    #[command(after_help = example(&["interlock admin org create acme --admin ann --email ann@example.com"]))]
    Create {
        /// A name for the new organization
        name: String,
        /// The name of its first admin, who may have an account already
        #[arg(long, value_name = "NAME")]
        admin: String,
        /// That person's commit address
        #[arg(long)]
        email: String,
    },
    /// List the deleted organizations
    #[command(after_help = example(&["interlock admin org tombstones"]))]
    Tombstones,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List => output.show(&api.get(&["admin", "orgs"]).await?, list),
            Command::Create { name, admin, email } => {
                output.show(&api.post(&["admin", "orgs"], &NewTenant { name, admin, email }).await?, founded)
            }
            Command::Tombstones => output
                .show(&api.get(&["admin", "tombstones"]).await?, |all| tombstones(all, "No organization was deleted.")),
        }
    }
}

pub fn tombstones(tombstones: Vec<Tombstone>, when_empty: &str) -> Page {
    let problem = |one: &Tombstone| Some(format!("{} is not finished: {}", one.name, one.problem.as_ref()?));
    let problems: Vec<String> = tombstones.iter().filter_map(problem).collect();
    let rows = tombstones.into_iter().map(|one| {
        let export = match (one.export, one.last_event) {
            (Some(export), _) => Size(export.bytes).to_string(),
            (None, Some(_)) => "discarded".to_owned(),
            (None, None) => "being written".to_owned(),
        };
        [
            one.name.into(),
            one.status.to_string().into(),
            format::time(one.deleted_at).into(),
            one.requested_by.into(),
            one.confirmed_by.into(),
            export.into(),
        ]
    });
    let mut page = Page::list(["NAME", "STATUS", "AGREED", "ASKED BY", "CONFIRMED BY", "EXPORT"], rows, when_empty);
    problems.into_iter().for_each(|problem| page.notice(Tone::Caution.of(problem)));
    page
}

fn founded(FoundedTenant { name, admin, url, .. }: FoundedTenant) -> Page {
    let mut page = Page::saying(format!("The organization {name} waits for its admin. You are no member of it."));
    page.section(format!("Send {admin} this link, which works once within 7 days:").into(), |page| {
        page.line(Tone::Command.of(url))
    });
    page
}

fn list(tenants: Vec<Tenant>) -> Page {
    let rows = tenants.into_iter().map(|one| {
        [
            one.name.into(),
            one.people.to_string().into(),
            one.workspaces.to_string().into(),
            Size(one.stored_bytes).to_string().into(),
            format::time(one.created_at).into(),
        ]
    });
    Page::list(["NAME", "PEOPLE", "WORKSPACES", "STORED", "CREATED"], rows, "There is no organization.")
}
