//! Workspaces that come after others.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
