//! External state, and the guard against a lost one.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
