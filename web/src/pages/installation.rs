//! The pages of the installation's administrators, and those for deleting an organization.

mod addresses;
mod administrators;
mod deletion;
mod keys;
mod log;
mod orgs;
mod shell;

pub use shell::{AdminArea, AdminShell};

use crate::routes::{Route, get, post};

pub fn routes() -> Vec<Route> {
    vec![
        get("/admin", orgs::home),
        get("/admin/orgs", orgs::list),
        post("/admin/orgs", orgs::create),
        get("/admin/addresses", addresses::list),
        post("/admin/addresses", addresses::allow),
        post("/admin/addresses/remove", addresses::remove),
        get("/admin/keys", keys::show),
        post("/admin/keys", keys::rotate),
        get("/admin/administrators", administrators::list),
        post("/admin/administrators", administrators::add),
        post("/admin/administrators/{administrator}/remove", administrators::remove),
        get("/admin/audit", log::show),
        get("/admin/audit/export", log::export),
        get("/orgs/{org}/settings/delete", deletion::form),
        post("/orgs/{org}/settings/delete", deletion::ask),
        get("/account/exports", deletion::exports),
        get("/account/exports/{deleted}", deletion::download),
        post("/account/exports/{deleted}/discard", deletion::discard),
    ]
}
