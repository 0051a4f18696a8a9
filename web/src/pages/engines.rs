//! Which engine a job runs, and where its providers and modules come from.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
