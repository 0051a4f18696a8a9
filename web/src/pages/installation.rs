//! The pages of the installation's administrators.

mod shell;

pub use shell::{AdminArea, AdminShell};

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![]
}
