//! Drift checks, their outcomes and their schedules.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
