//! Outputs that a workspace shares with others.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
