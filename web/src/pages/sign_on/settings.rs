//! An organization's provider, its teams, and its rule for fresh sign-ins.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::Changed;
use interlock_protocol::api::sign_on::{NewSsoProvider, NewTeam, SetFreshSignIn, SignInSettings, SsoProvider, Team};
use interlock_rules::access::Permission;

use crate::fields::{self, Fields};
use crate::pages::settings::{Area, Shell, show_change};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/sign-in", show),
        post("/orgs/{org}/settings/sign-in/provider", set_provider),
        post("/orgs/{org}/settings/sign-in/provider/remove", remove_provider),
        post("/orgs/{org}/settings/sign-in/teams", set_team),
        post("/orgs/{org}/settings/sign-in/teams/remove", remove_team),
        post("/orgs/{org}/settings/sign-in/readmit", readmit),
        post("/orgs/{org}/settings/sign-in/freshness", set_freshness),
    ]
}

#[derive(Template)]
#[template(path = "sign_on/settings.html")]
struct SettingsPage<'a> {
    shell: &'a Shell<'a>,
    settings: SignInSettings,
    url: String,
    /// What the form for a new team begins with.
    new_team: Team,
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set_provider(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let new = NewSsoProvider {
        issuer: fields.trimmed("issuer"),
        client_id: fields.trimmed("client_id"),
        client_secret: fields.optional("client_secret"),
        scopes: fields.words("scopes"),
        groups_claim: fields.optional("groups_claim"),
        assume_fresh: fields.is_on("assume_fresh"),
    };
    answer(&visit, visit.control.sso_provider_set(visit.actor(), new).await).await
}

async fn remove_provider(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.sso_provider_remove(visit.actor()).await).await
}

async fn set_team(visit: Visit<Member>) -> Reply {
    let changed = async {
        visit.actor().require(Permission::Administer)?;
        visit.control.team_set(visit.actor(), &visit.fields.trimmed("team"), read_team(&visit.fields)?).await
    };
    answer(&visit, changed.await).await
}

async fn remove_team(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.team_remove(visit.actor(), visit.fields.text("team")).await).await
}

async fn readmit(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.sso_readmit(visit.actor(), visit.fields.text("person")).await).await
}

async fn set_freshness(visit: Visit<Member>) -> Reply {
    let changed = async {
        visit.actor().require(Permission::Administer)?;
        let seconds = visit.fields.optional("limit").map(|text| read_seconds(&text)).transpose()?;
        visit.control.fresh_sign_in_set(visit.actor(), SetFreshSignIn { seconds }).await
    };
    answer(&visit, changed.await).await
}

fn read_team(fields: &Fields) -> Result<NewTeam> {
    let read = |line: &String| {
        line.parse()
            .map_err(|()| Error::Invalid(format!("{line:?} is not a workspace and a role, such as orders=approver.")))
    };
    Ok(NewTeam {
        groups: fields.lines("groups"),
        role: (fields.text("role") != "none").then(|| fields.chosen("role")).transpose()?,
        workspace_roles: fields.lines("workspace_roles").iter().map(read).collect::<Result<_>>()?,
    })
}

fn read_seconds(text: &str) -> Result<u32> {
    fields::seconds(text)
        .ok_or_else(|| Error::Invalid(format!("{text:?} is not a time. Give one such as `10 minutes` or `1h`.")))
}

async fn answer(visit: &Visit<Member>, result: Result<Changed>) -> Reply {
    match result {
        Ok(changed) => show_change(&changed, &visit.links().area(Area::SignIn)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let settings = visit.control.sign_in_settings(visit.actor()).await?;
    let shell = Shell::new(visit, refusal).await;
    let (groups, workspace_roles, members) = Default::default();
    let new_team = Team { name: String::new(), groups, role: None, workspace_roles, members };
    let page = SettingsPage { shell: &shell, settings, url: shell.links.area(Area::SignIn), new_team };
    shell.as_area(Area::SignIn, &page).await
}

impl SettingsPage<'_> {
    /// What the provider's form begins with.
    fn present(&self) -> SsoProvider {
        self.settings.provider.clone().unwrap_or_default()
    }

    fn limit(&self) -> String {
        self.settings.fresh_sign_in_seconds.as_ref().map(ui::duration).unwrap_or_default()
    }

    fn role_of(&self, team: &Team) -> String {
        team.role.map_or("none".to_owned(), |role| role.to_string())
    }

    fn workspace_lines(&self, team: &Team) -> String {
        Vec::from_iter(team.workspace_roles.iter().map(|held| format!("{}={}", held.workspace, held.role))).join("\n")
    }
}
