//! How two states differ, rebuilding a state, and the inventory of objects.

mod diff;
mod inventory;
mod rebuild;

use askama::Template;
use interlock_control::Error;

use super::settings::{Area, Shell, Tab};
use crate::reply::Reply;
use crate::routes::{Route, get};
use crate::visit::{Member, Visit};

const ROWS_PER_PAGE: usize = 200;

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/state/diff", diff::show),
        get("/orgs/{org}/workspaces/{workspace}/state/rebuild", rebuild::show),
        get("/orgs/{org}/inventory", inventory::find),
        get("/orgs/{org}/inventory/duplicates", inventory::duplicates),
        get("/orgs/{org}/inventory/unguarded", inventory::unguarded),
    ]
}

/// Under the workspace's State tab, or by itself once the workspace is deleted.
async fn below_state(visit: &Visit<Member>, shell: &Shell<'_>, content: &impl Template) -> Reply {
    match visit.workspace().await {
        Err(Error::NotFound(_)) => {
            shell.in_settings(Area::Workspaces, visit.param("workspace"), visit.tab(Tab::State), content).await
        }
        workspace => shell.in_workspace(&workspace?, Tab::State, content).await,
    }
}
