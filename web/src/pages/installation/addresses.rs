//! The private hosts that organizations may reach.

use askama::Template;
use interlock_control::Error;
use interlock_control::installation::Admin;
use interlock_protocol::api::installation::{AddressChange, AllowedAddress};

use super::{AdminArea, AdminShell};
use crate::pages::settings::Outcome;
use crate::reply::Reply;
use crate::ui;
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "admin/addresses.html")]
struct Addresses<'a> {
    shell: &'a AdminShell<'a>,
    addresses: Vec<AllowedAddress>,
    allows_all: bool,
}

pub async fn list(visit: Visit<Admin>) -> Reply {
    render(&visit, None).await
}

pub async fn allow(visit: Visit<Admin>) -> Reply {
    match visit.control.address_allow(&visit.who, change(&visit)).await {
        Ok(_) => Outcome::Saved.show_at(&AdminArea::Addresses.address()),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn remove(visit: Visit<Admin>) -> Reply {
    match visit.control.address_remove(&visit.who, change(&visit)).await {
        Ok(_) => Outcome::Removed.show_at(&AdminArea::Addresses.address()),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

fn change(visit: &Visit<Admin>) -> AddressChange {
    AddressChange { address: visit.fields.trimmed("address"), reason: visit.fields.optional("reason") }
}

async fn render(visit: &Visit<Admin>, refusal: Option<Error>) -> Reply {
    let (addresses, allows_all) =
        (visit.control.addresses(&visit.who).await?, visit.control.allows_every_address(&visit.who));
    let shell = AdminShell::new(visit, refusal);
    shell.show(AdminArea::Addresses, &Addresses { shell: &shell, addresses, allows_all }).await
}
