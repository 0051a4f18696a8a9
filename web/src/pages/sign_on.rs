//! Single sign-on and second factors.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
