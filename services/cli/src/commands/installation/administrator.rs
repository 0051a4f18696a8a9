//! Who administers the installation.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::installation::Administrator;

use crate::commands::done;
use crate::example;
use crate::output::{Output, Page};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List the installation's administrators
    #[command(after_help = example(&["interlock admin administrator list"]))]
    List,
    /// Give the role to a person who has an account with a password. It opens no organization
    #[command(after_help = example(&["interlock admin administrator add ann"]))]
    Add {
        /// The name that the person signs in with
        name: String,
    },
    /// Take the role from a person. The last one keeps it
    #[command(after_help = example(&["interlock admin administrator remove ann"]))]
    Remove {
        /// The administrator's name. `interlock admin administrator list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List => output.show(&api.get(&["admin", "administrators"]).await?, list),
            Command::Add { name } => {
                output.show(&api.post(&["admin", "administrators"], &Administrator { name }).await?, added)
            }
            Command::Remove { name } => output.show(&api.delete(&["admin", "administrators", &name]).await?, done),
        }
    }
}

fn added(administrator: Administrator) -> Page {
    Page::saying(format!("{} administers the installation.", administrator.name))
}

fn list(administrators: Vec<Administrator>) -> Page {
    Page::list(
        ["NAME"],
        administrators.into_iter().map(|one| [one.name.into()]),
        "Nobody administers the installation.",
    )
}
