//! The pull request behind a run, and the forge accounts of people.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
