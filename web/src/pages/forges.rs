//! The forms for a repository's connection to its forge. They stand on the repository's page.

use interlock_protocol::api::forges::NewForge;

use super::settings::notice::{Outcome, show_change};
use super::settings::repos::render_named;
use crate::fields::Fields;
use crate::reply::Reply;
use crate::routes::{Route, post};
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        post("/orgs/{org}/settings/repositories/{repo}/forge", connect),
        post("/orgs/{org}/settings/repositories/{repo}/forge/check", check),
        post("/orgs/{org}/settings/repositories/{repo}/forge/disconnect", disconnect),
    ]
}

async fn connect(visit: Visit<Member>) -> Reply {
    let new = NewForge { install_webhook: Some(!visit.fields.is_on("manual_webhook")), ..given(&visit.fields) };
    match visit.control.forge_connect(visit.actor(), visit.param("repo"), new).await {
        Ok(connection) => Outcome::Saved.show_at(&visit.links().repo(&connection.repo)),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

async fn check(visit: Visit<Member>) -> Reply {
    match visit.control.forge_check(visit.actor(), visit.param("repo")).await {
        Ok(connection) => Outcome::ForgeChecked.show_at(&visit.links().repo(&connection.repo)),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

async fn disconnect(visit: Visit<Member>) -> Reply {
    match visit.control.forge_disconnect(visit.actor(), visit.param("repo")).await {
        Ok(changed) => show_change(&changed, &visit.links().repo(visit.param("repo"))),
        Err(refusal) => render_named(&visit, Some(refusal)).await,
    }
}

/// An untouched form gives the default.
pub fn given(fields: &Fields) -> NewForge {
    NewForge {
        kind: fields.text("forge").parse().ok(),
        api_url: fields.optional("forge_url"),
        project: fields.optional("forge_project"),
        token: fields.optional("forge_token"),
        app_id: fields.optional("app_id"),
        app_private_key: fields.optional("app_key"),
        status_name: fields.optional("status_name"),
        install_webhook: fields.is_on("manual_webhook").then_some(false),
    }
}
