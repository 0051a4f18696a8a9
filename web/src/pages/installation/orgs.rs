//! The organizations, living and deleted.

use askama::Template;
use interlock_control::Error;
use interlock_control::installation::Admin;
use interlock_protocol::api::installation::{FoundedTenant, NewTenant, Tenant, Tombstone};
use interlock_rules::pools::Size;

use super::{AdminArea, AdminShell};
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "admin/orgs.html")]
struct Orgs<'a> {
    shell: &'a AdminShell<'a>,
    tenants: Vec<Tenant>,
    tombstones: Vec<Tombstone>,
    founded: Option<FoundedTenant>,
}

pub async fn home(_: Visit<Admin>) -> Reply {
    reply::redirect(&AdminArea::Orgs.address())
}

pub async fn list(visit: Visit<Admin>) -> Reply {
    render(&visit, None, None).await
}

/// The invitation is in the reply to the form, and so in no address.
pub async fn create(visit: Visit<Admin>) -> Reply {
    let [name, admin, email] = ["name", "admin", "email"].map(|field| visit.fields.trimmed(field));
    match visit.control.tenant_create(&visit.who, NewTenant { name, admin, email }).await {
        Ok(founded) => render(&visit, Some(founded), None).await,
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Admin>, founded: Option<FoundedTenant>, refusal: Option<Error>) -> Reply {
    let (tenants, tombstones) = (visit.control.tenants(&visit.who).await?, visit.control.tombstones(&visit.who).await?);
    let shell = AdminShell::new(visit, refusal);
    shell.show(AdminArea::Orgs, &Orgs { shell: &shell, tenants, tombstones, founded }).await
}

pub fn size(bytes: &u64) -> String {
    Size(*bytes).to_string()
}
