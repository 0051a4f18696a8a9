//! The workspace page's forms that accept, confirm and move a state.

use interlock_protocol::api::external::Migrate;

use super::reason;
use super::workspace::requested;
use crate::reply::Reply;
use crate::routes::{Route, post};
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        post("/orgs/{org}/workspaces/{workspace}/accept-state", accept),
        post("/orgs/{org}/workspaces/{workspace}/confirm-state", confirm),
        post("/orgs/{org}/workspaces/{workspace}/migrate-state", migrate),
    ]
}

async fn accept(visit: Visit<Member>) -> Reply {
    let workspace = visit.param("workspace");
    requested(&visit, visit.control.state_accept(visit.actor(), workspace, reason(&visit.fields)).await).await
}

async fn confirm(visit: Visit<Member>) -> Reply {
    let workspace = visit.param("workspace");
    requested(&visit, visit.control.state_confirm(visit.actor(), workspace, reason(&visit.fields)).await).await
}

async fn migrate(visit: Visit<Member>) -> Reply {
    let to = visit.fields.optional("to").map(|_| visit.fields.chosen("to")).transpose()?;
    let migrate = Migrate { to, reason: visit.fields.text("reason").to_owned() };
    requested(&visit, visit.control.state_migrate(visit.actor(), visit.param("workspace"), migrate).await).await
}
