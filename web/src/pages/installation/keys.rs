//! Showing and rotating keys.

use askama::Template;
use interlock_control::Error;
use interlock_control::installation::Admin;
use interlock_protocol::api::installation::{KeyKind, Keys, Rotation};

use super::{AdminArea, AdminShell};
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "admin/keys.html")]
struct KeysPage<'a> {
    shell: &'a AdminShell<'a>,
    keys: Keys,
    orgs: Vec<String>,
    /// What a rotation has just said.
    told: Option<String>,
}

pub async fn show(visit: Visit<Admin>) -> Reply {
    render(&visit, None, None).await
}

pub async fn rotate(visit: Visit<Admin>) -> Reply {
    let leaked = visit.fields.is_on("leaked");
    let rotated = async {
        let rotation = Rotation { kind: visit.fields.chosen("kind")?, org: visit.fields.optional("org"), leaked };
        visit.control.key_rotate(&visit.who, rotation).await
    };
    match rotated.await {
        // This sign-in has ended too, so the way back leads through a new one.
        Ok(rotated) if leaked && rotated.kind == KeyKind::Tokens => reply::redirect(&AdminArea::Keys.address()),
        Ok(rotated) => render(&visit, Some(rotated.message), None).await,
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Admin>, told: Option<String>, refusal: Option<Error>) -> Reply {
    let (keys, shell) = (visit.control.keys(&visit.who).await?, AdminShell::new(visit, refusal));
    let orgs = keys.owners.iter().skip(1).map(|owner| owner.org.clone()).collect();
    shell.show(AdminArea::Keys, &KeysPage { shell: &shell, keys, orgs, told }).await
}
