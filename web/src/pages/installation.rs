//! What the installation's administrators manage.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
