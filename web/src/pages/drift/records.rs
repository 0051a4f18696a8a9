//! What has drifted, and what people decided about it.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
