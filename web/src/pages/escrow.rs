//! Copies of every state in a second place, and drills.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
