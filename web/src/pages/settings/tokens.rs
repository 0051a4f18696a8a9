//! Service tokens.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::{IssuedToken, NewToken, Token};

use super::notice::Outcome;
use super::shell::{Area, Shell};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/tokens", list),
        post("/orgs/{org}/settings/new-token", create),
        post("/orgs/{org}/settings/tokens/{token}/revoke", revoke),
    ]
}

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct Tokens<'a> {
    shell: &'a Shell<'a>,
    tokens: Vec<Token>,
    issued: Option<IssuedToken>,
    public_url: &'a str,
}

async fn list(visit: Visit<Member>) -> Reply {
    render(&visit, None, None).await
}

/// The token is in the reply to the form, and so in no address.
async fn create(visit: Visit<Member>) -> Reply {
    let issued = async {
        let new = NewToken { name: visit.fields.trimmed("name"), role: visit.fields.chosen("role")? };
        visit.control.token_create(visit.actor(), new).await
    };
    match issued.await {
        Ok(issued) => render(&visit, Some(issued), None).await,
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn revoke(visit: Visit<Member>) -> Reply {
    match visit.control.token_revoke(visit.actor(), visit.param("token")).await {
        Ok(_) => Outcome::Revoked.show_at(&visit.links().area(Area::Tokens)),
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, issued: Option<IssuedToken>, refusal: Option<Error>) -> Reply {
    let tokens = visit.control.tokens(visit.actor()).await?;
    let shell = Shell::new(visit, refusal).await;
    shell.as_area(Area::Tokens, &Tokens { shell: &shell, tokens, issued, public_url: visit.control.public_url() }).await
}
