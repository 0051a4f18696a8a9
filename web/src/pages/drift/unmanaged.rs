//! Objects that exist and that no workspace manages.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
