//! Who administers the installation.

use askama::Template;
use interlock_control::Error;
use interlock_control::installation::Admin;
use interlock_protocol::api::installation::Administrator;

use super::{AdminArea, AdminShell};
use crate::pages::settings::Outcome;
use crate::reply::{self, Reply};
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "admin/administrators.html")]
struct Administrators<'a> {
    shell: &'a AdminShell<'a>,
    administrators: Vec<Administrator>,
}

pub async fn list(visit: Visit<Admin>) -> Reply {
    render(&visit, None).await
}

pub async fn add(visit: Visit<Admin>) -> Reply {
    match visit.control.administrator_add(&visit.who, Administrator { name: visit.fields.trimmed("name") }).await {
        Ok(_) => Outcome::Saved.show_at(&AdminArea::Administrators.address()),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn remove(visit: Visit<Admin>) -> Reply {
    let name = visit.param("administrator");
    match visit.control.administrator_remove(&visit.who, name).await {
        Ok(_) if name == visit.who.name() => reply::redirect("/account"),
        Ok(_) => Outcome::Removed.show_at(&AdminArea::Administrators.address()),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Admin>, refusal: Option<Error>) -> Reply {
    let (administrators, shell) = (visit.control.administrators(&visit.who).await?, AdminShell::new(visit, refusal));
    shell.show(AdminArea::Administrators, &Administrators { shell: &shell, administrators }).await
}
