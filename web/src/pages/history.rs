//! A state's history, and the inventory of objects.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
