//! Patches that adopt or ignore drift.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
