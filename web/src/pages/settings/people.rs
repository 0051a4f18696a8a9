//! People: invitations, roles, commit addresses and the grant to read state.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::merges::ForgeAccount;
use interlock_protocol::api::{self, Changed, Invited, NewInvitation, Role, SetEmails, SetRole, SetStateAccess};
use interlock_rules::access::Permission;

use super::notice::{Notice, Outcome, show_change, show_request};
use super::shell::{Area, Shell};
use super::workspaces;
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/people", list),
        post("/orgs/{org}/settings/invitations", invite),
        get("/orgs/{org}/settings/people/{person}", show),
        post("/orgs/{org}/settings/people/{person}/role", set_role),
        post("/orgs/{org}/settings/people/{person}/addresses", set_addresses),
        post("/orgs/{org}/settings/people/{person}/state-access", set_state_access),
        post("/orgs/{org}/settings/people/{person}/remove", remove),
    ]
}

#[derive(Template)]
#[template(path = "settings/people.html")]
struct People<'a> {
    shell: &'a Shell<'a>,
    members: Vec<api::Member>,
    workspaces: Vec<String>,
    invited: Option<Invited>,
}

#[derive(Template)]
#[template(path = "settings/person.html")]
struct Person<'a> {
    shell: &'a Shell<'a>,
    member: api::Member,
    url: String,
    workspaces: Vec<String>,
    accounts: Vec<ForgeAccount>,
    /// The forges on which an account can be tied.
    sites: Vec<String>,
}

async fn list(visit: Visit<Member>) -> Reply {
    render_list(&visit, None, None).await
}

/// The link is in the reply to the form, and so in no address.
async fn invite(visit: Visit<Member>) -> Reply {
    let (actor, fields) = (visit.actor(), &visit.fields);
    let invited = async {
        actor.require(Permission::Administer)?;
        let new = NewInvitation {
            name: fields.trimmed("name"),
            email: fields.trimmed("email"),
            role: fields.chosen("role")?,
            workspace: fields.optional("workspace"),
        };
        visit.control.invite(actor, new).await
    };
    match invited.await {
        Ok(invited) => render_list(&visit, Some(invited), None).await,
        Err(refusal) => render_list(&visit, None, Some(refusal)).await,
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set_role(visit: Visit<Member>) -> Reply {
    let (actor, fields) = (visit.actor(), &visit.fields);
    let changed = async {
        actor.require(Permission::Administer)?;
        let role = (fields.text("role") != "none").then(|| fields.chosen("role")).transpose()?;
        let set = SetRole { role, workspace: fields.optional("workspace") };
        visit.control.member_set_role(actor, visit.param("person"), set).await
    };
    match changed.await {
        // Someone who gives up their own role may no longer see this page.
        Ok(changed) if visit.param("person") == actor.name() && fields.text("role") == "none" => {
            show_change(&changed, &visit.links().settings())
        }
        result => answer(&visit, result).await,
    }
}

async fn set_addresses(visit: Visit<Member>) -> Reply {
    let set = SetEmails { emails: visit.fields.words("emails") };
    answer(&visit, visit.control.member_set_emails(visit.actor(), visit.param("person"), set).await).await
}

async fn set_state_access(visit: Visit<Member>) -> Reply {
    let set = SetStateAccess { allowed: visit.fields.is_on("allowed") };
    answer(&visit, visit.control.member_set_state_access(visit.actor(), visit.param("person"), set).await).await
}

async fn remove(visit: Visit<Member>) -> Reply {
    let person = visit.param("person");
    match visit.control.member_remove(visit.actor(), person).await {
        Ok(Changed { request: Some(id), .. }) => show_request(&id, &visit.links().person(person)),
        Ok(_) if person == visit.actor().name() => reply::redirect("/"),
        Ok(_) => Outcome::Removed.show_at(&visit.links().area(Area::People)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn answer(visit: &Visit<Member>, result: Result<Changed>) -> Reply {
    match result {
        Ok(changed) => show_change(&changed, &visit.links().person(visit.param("person"))),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render_list(visit: &Visit<Member>, invited: Option<Invited>, refusal: Option<Error>) -> Reply {
    let mut members = visit.control.members(visit.actor()).await?;
    members.sort_by(|a, b| a.name.cmp(&b.name));
    let mut shell = Shell::new(visit, refusal).await;
    if let Some(invited) = &invited {
        shell.notice = Notice::default().with_request(visit, invited.request.clone()).await;
    }
    let workspaces = workspaces::names(visit).await?;
    shell.as_area(Area::People, &People { shell: &shell, members, workspaces, invited }).await
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    render_person(visit, visit.param("person"), refusal).await
}

pub async fn render_person(visit: &Visit<Member>, name: &str, refusal: Option<Error>) -> Reply {
    let member = visit.control.members(visit.actor()).await?.into_iter().find(|member| member.name == name);
    let Some(member) = member else { return reply::not_found().await };
    let shell = Shell::new(visit, refusal).await;
    let mut accounts = visit.control.forge_accounts(visit.actor()).await?;
    accounts.retain(|account| account.person == name);
    let (workspaces, sites) = (workspaces::names(visit).await?, visit.control.forge_sites(visit.actor()).await?);
    let page = Person { shell: &shell, member, url: shell.links.person(name), workspaces, accounts, sites };
    shell.in_settings(Area::People, name, page.url.clone(), &page).await
}

impl Person<'_> {
    fn role(&self) -> String {
        self.member.role.map_or("none".to_owned(), |role| role.to_string())
    }
}
