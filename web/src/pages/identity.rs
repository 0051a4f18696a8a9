//! The tokens with which jobs prove who they are to a cloud.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
