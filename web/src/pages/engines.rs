//! Credentials for private registries and modules.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::engines::{Credential, CredentialKind, SetCredential};
use interlock_rules::access::Permission;

use super::settings::{Area, Outcome, Shell};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/credentials", list),
        post("/orgs/{org}/settings/credentials", set),
        post("/orgs/{org}/settings/credentials/remove", remove),
    ]
}

#[derive(Template)]
#[template(path = "settings/credentials.html")]
struct CredentialsPage<'a> {
    shell: &'a Shell<'a>,
    credentials: Vec<Credential>,
    url: String,
}

async fn list(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let saved = async {
        visit.actor().require(Permission::Administer)?;
        let new = SetCredential {
            kind: fields.chosen("kind")?,
            host: fields.trimmed("host"),
            secret: fields.trimmed("secret"),
            username: fields.optional("username"),
            host_key: fields.optional("host_key"),
        };
        visit.control.credential_set(visit.actor(), new).await
    };
    match saved.await {
        Ok(_) => Outcome::Saved.show_at(&visit.links().area(Area::Credentials)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn remove(visit: Visit<Member>) -> Reply {
    let removed = async {
        visit.actor().require(Permission::Administer)?;
        let kind: CredentialKind = visit.fields.chosen("kind")?;
        visit.control.credential_remove(visit.actor(), kind.as_ref(), visit.fields.text("host")).await
    };
    match removed.await {
        Ok(_) => Outcome::Removed.show_at(&visit.links().area(Area::Credentials)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let credentials = visit.control.credentials(visit.actor()).await?;
    let shell = Shell::new(visit, refusal).await;
    let page = CredentialsPage { shell: &shell, credentials, url: shell.links.area(Area::Credentials) };
    shell.as_area(Area::Credentials, &page).await
}

fn title(kind: &CredentialKind) -> &'static str {
    match kind {
        CredentialKind::Registry => "Registry",
        CredentialKind::GitHttps => "Git over HTTPS",
        CredentialKind::GitSsh => "Git over SSH",
    }
}
