//! Variables that workspaces share.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
