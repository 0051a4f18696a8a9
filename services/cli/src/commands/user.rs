//! The people of an organization.

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use interlock_protocol::api::{Invited, Member, NewInvitation, Role, SetEmails, SetRole, SetStateAccess};
use interlock_protocol::client::Method;
use interlock_rules::access::{Permission, Standing};

use super::{ROLES, request, roles};
use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

/// Written as `Option`, the type would tell clap that the argument can be left out.
type RoleOrNone = Option<Role>;

#[derive(Subcommand)]
pub enum Command {
    /// Invite a person, and print their one-time link
    #[command(after_help = example(&["interlock user invite ann --email ann@example.com --role approver"]))]
    Invite {
        /// The name that the person will sign in with
        name: String,
        /// The address that the person's commits carry
        #[arg(long)]
        email: String,
        /// Each role includes those before it
        #[arg(long, value_parser = roles())]
        role: Role,
        /// Give the role in this workspace only
        #[arg(long)]
        workspace: Option<String>,
    },
    /// List the people, with their roles and commit addresses
    #[command(after_help = example(&["interlock user list"]))]
    List,
    /// Set a person's role, or take it away. A promotion to approver or admin takes a second person
    #[command(after_help = example(&["interlock user role ann operator", "interlock user role ann none --workspace shop"]))]
    Role {
        /// The person's name. `interlock user list` shows them
        name: String,
        /// The new role, or `none` to take it away
        #[arg(value_parser = role_or_none())]
        role: RoleOrNone,
        /// Set the role in this workspace only
        #[arg(long)]
        workspace: Option<String>,
    },
    /// Replace the addresses by which a person's commits are recognized. Dropping one takes a second person
    #[command(after_help = example(&["interlock user emails ann ann@example.com ann@old.example.com"]))]
    Emails {
        /// The person's name. `interlock user list` shows them
        name: String,
        /// Every email address that the person commits with
        #[arg(required = true, value_name = "EMAIL")]
        emails: Vec<String>,
    },
    /// Allow or deny a person the reading of raw state, which holds secrets
    #[command(after_help = example(&["interlock user state-access ann allow"]))]
    StateAccess {
        /// The person's name. `interlock user list` shows them
        name: String,
        /// Whether they may read raw state
        #[arg(value_parser = ["allow", "deny"])]
        access: String,
    },
    /// Remove a person from the organization. Their tokens end there, and their unused signatures are void
    #[command(after_help = example(&["interlock user remove ann"]))]
    Remove {
        /// The person's name. `interlock user list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let changed = match self {
            Command::Invite { name, email, role, workspace } => {
                let invitation = NewInvitation { name, email, role, workspace };
                return output.show(&api.post(&["invitations"], &invitation).await?, |reply| invited(reply, role));
            }
            Command::List => return output.show(&api.get(&["members"]).await?, list),
            Command::Role { name, role, workspace } => {
                api.send(Method::PUT, &["members", &name, "role"], &SetRole { role, workspace }).await?
            }
            Command::Emails { name, emails } => {
                api.send(Method::PUT, &["members", &name, "emails"], &SetEmails { emails }).await?
            }
            Command::StateAccess { name, access } => {
                let access = SetStateAccess { allowed: access == "allow" };
                api.send(Method::PUT, &["members", &name, "state-access"], &access).await?
            }
            Command::Remove { name } => api.delete(&["members", &name]).await?,
        };
        output.show(&changed, request::changed)
    }
}

fn role_or_none() -> impl TypedValueParser<Value = RoleOrNone> {
    PossibleValuesParser::new(ROLES.into_iter().chain(["none"])).map(|name| name.parse().ok())
}

fn invited(invited: Invited, role: Role) -> Page {
    let Invited { name, url, expires_at, request, .. } = invited;
    let mut page = Page::saying(format!("Invited {name}. Send them this link, which works once:"));
    page.indented(|page| page.line(Tone::Strong.of(&url)));
    page.step(
        format!("It expires at {}. In a terminal, they run:", format::time(expires_at)),
        &["login", "--invite", &url],
    );
    if let Some(request) = request {
        request::ask_second_person(&mut page, &request, &format!("{name} is an operator, not yet an {role},"));
    }
    page
}

fn list(members: Vec<Member>) -> Page {
    let rows = members.into_iter().map(|member| {
        let scoped = member.workspace_roles.iter().map(|scoped| format!("{} in {}", scoped.role, scoped.workspace));
        let roles: Vec<String> = member.role.iter().map(Role::to_string).chain(scoped).collect();
        // A role in a single workspace is enough to use the grant there.
        let role = member.role.or(member.workspace_roles.first().map(|_| Role::Viewer));
        let standing = Standing { role, is_person: true, reads_raw_state: member.reads_raw_state };
        let source =
            |email: &String| if member.verified_emails.contains(email) { "verified" } else { "set by an admin" };
        let emails: Vec<String> = member.emails.iter().map(|email| format!("{email} ({})", source(email))).collect();
        [
            member.name.into(),
            roles.join(", ").into(),
            member.teams.join(", ").into(),
            if member.joined { "joined".into() } else { Tone::Caution.of("invited") },
            if standing.allows(Permission::ReadRawState) { "yes" } else { "no" }.into(),
            emails.join(", ").into(),
        ]
    });
    Page::list(["NAME", "ROLE", "TEAMS", "STATUS", "RAW STATE", "COMMIT ADDRESSES"], rows, "Nobody is here.")
}
