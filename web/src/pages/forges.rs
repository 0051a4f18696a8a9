//! A repository's connection to its forge, and what is reported there.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
