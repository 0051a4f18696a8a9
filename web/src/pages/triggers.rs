//! Which workspaces a push concerns.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
