//! Pull requests and their previews.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
