//! Pools of runners, and whose turn it is.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
