//! The declarative file of workspaces.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
