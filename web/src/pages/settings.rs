//! Whatever the CLI can set.

pub fn routes() -> Vec<crate::routes::Route> {
    Vec::new()
}
