//! A workspace's roles in the clouds, and what each cloud has to trust.

use std::time::Duration;

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::identity::{Aws, Azure, Cloud, Google, IdentityChange, Trust, WorkspaceIdentity};
use interlock_rules::access::Permission;

use super::settings::{Outcome, Shell, Tab, standing};
use crate::fields::{self, Fields};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/identity", show),
        post("/orgs/{org}/workspaces/{workspace}/identity/update", update),
    ]
}

#[derive(Template)]
#[template(path = "variables/identity.html")]
struct Identity<'a> {
    shell: &'a Shell<'a>,
    url: String,
    shown: WorkspaceIdentity,
    aws: Aws,
    google: Google,
    azure: Azure,
    may_change: bool,
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn update(visit: Visit<Member>) -> Reply {
    let updated = async {
        visit.require_in_workspace(Permission::Administer).await?;
        visit.control.workspace_identity_update(visit.actor(), visit.param("workspace"), change(&visit.fields)?).await
    };
    match updated.await {
        Ok(_) => Outcome::VariablesChanged.show_at(&visit.tab(Tab::Identity)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

/// Each form is about one cloud, or else about the tokens' lifetime.
fn change(fields: &Fields) -> Result<IdentityChange> {
    let (mut change, text) = (IdentityChange::default(), |name: &str| fields.trimmed(name));
    if fields.optional("cloud").is_none() {
        return Ok(IdentityChange { token_lifetime_seconds: Some(lifetime(fields)?), ..change });
    }
    match fields.chosen("cloud")? {
        cloud if fields.is_on("remove") => change.remove.push(cloud),
        Cloud::Aws => change.aws = Some(Aws { plan_role: text("plan_role"), apply_role: text("apply_role") }),
        Cloud::Google => {
            change.google = Some(Google {
                provider: text("provider"),
                plan_service_account: fields.optional("plan_service_account"),
                apply_service_account: fields.optional("apply_service_account"),
            });
        }
        Cloud::Azure => {
            change.azure = Some(Azure {
                tenant_id: text("tenant_id"),
                subscription_id: fields.optional("subscription_id"),
                plan_client_id: text("plan_client_id"),
                apply_client_id: text("apply_client_id"),
            });
        }
        Cloud::Other => change.audience = Some(text("audience")),
    }
    Ok(change)
}

fn lifetime(fields: &Fields) -> Result<u32> {
    let Some(text) = fields.optional("lifetime") else { return Ok(0) };
    fields::seconds(&text)
        .ok_or_else(|| Error::Invalid("That is not a length of time. Give one such as 2h.".to_owned()))
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let workspace = visit.workspace().await?;
    let shown = visit.control.workspace_identity(visit.actor(), &workspace.name).await?;
    let (shell, settings) = (Shell::new(visit, refusal).await, shown.settings.clone());
    let page = Identity {
        shell: &shell,
        url: visit.tab(Tab::Identity),
        shown,
        aws: settings.aws.unwrap_or_default(),
        google: settings.google.unwrap_or_default(),
        azure: settings.azure.unwrap_or_default(),
        may_change: standing(workspace.role).allows(Permission::Administer),
    };
    shell.in_workspace(&workspace, Tab::Identity, &page).await
}

impl Identity<'_> {
    fn trust_of(&self, cloud: &str) -> Vec<&Trust> {
        self.shown.trust.iter().filter(|trust| trust.cloud.to_string() == cloud).collect()
    }

    fn lasts(&self, trust: &Trust) -> String {
        in_words(trust.lifetime_seconds)
    }

    fn own_lifetime(&self) -> String {
        self.shown.settings.token_lifetime_seconds.map(in_words).unwrap_or_default()
    }
}

fn in_words(seconds: u32) -> String {
    humantime::format_duration(Duration::from_secs(seconds.into())).to_string()
}
