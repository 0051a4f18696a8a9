//! Teams: which groups at the provider give which roles.

use anyhow::{Context, Result};
use clap::{ArgGroup, Subcommand};
use interlock_protocol::api::sign_on::{NewTeam, Team};
use interlock_protocol::api::{Role, WorkspaceRole};
use interlock_protocol::client::Method;

use crate::commands::{request, roles};
use crate::example;
use crate::output::{Output, Page};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List the teams, with their groups, roles and members
    #[command(after_help = example(&["interlock team list"]))]
    List,
    /// Create a team, or replace all of it. One that makes approvers or admins takes a second person
    #[command(after_help = example(&[
        "interlock team set everyone --group acme --role viewer",
        "interlock team set dba --group acme:dba --role operator --workspace orders=approver",
    ]))]
    #[command(group = ArgGroup::new("roles").required(true).multiple(true))]
    Set {
        /// The team's name, new or from `interlock team list`
        name: String,
        /// A group, exactly as the provider sends it. Repeats
        #[arg(long = "group", value_name = "GROUP", required = true)]
        groups: Vec<String>,
        /// The role in the whole organization
        #[arg(long, group = "roles", value_parser = roles())]
        role: Option<Role>,
        /// A role in one workspace. Repeats
        #[arg(long = "workspace", group = "roles", value_name = "NAME=ROLE", value_parser = workspace_role)]
        workspace_roles: Vec<WorkspaceRole>,
    },
    /// Remove a team. The roles that it gave end at once
    #[command(after_help = example(&["interlock team remove dba"]))]
    Remove {
        /// The team's name. `interlock team list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let changed = match self {
            Command::List => return output.show(&api.get(&["sign-in"]).await?["teams"], list),
            Command::Set { name, groups, role, workspace_roles } => {
                api.send(Method::PUT, &["sign-in", "teams", &name], &NewTeam { groups, role, workspace_roles }).await?
            }
            Command::Remove { name } => api.delete(&["sign-in", "teams", &name]).await?,
        };
        output.show(&changed, request::changed)
    }
}

fn workspace_role(text: &str) -> Result<WorkspaceRole> {
    text.parse().ok().context("give a workspace and a role, such as orders=approver")
}

pub fn list(teams: Vec<Team>) -> Page {
    let rows = teams.into_iter().map(|team| {
        let scoped = team.workspace_roles.iter().map(|held| format!("{} in {}", held.role, held.workspace));
        let roles: Vec<String> = team.role.iter().map(Role::to_string).chain(scoped).collect();
        [team.name, team.groups.join(", "), roles.join(", "), team.members.join(", ")].map(Into::into)
    });
    let when_empty = "No teams. `interlock team set NAME --group GROUP --role ROLE` makes one.";
    Page::list(["TEAM", "GROUPS", "ROLES", "MEMBERS"], rows, when_empty)
}
