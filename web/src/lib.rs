//! Server-rendered pages.

/// Mounts the pages, after the API's routes.
pub fn configure(_config: &mut actix_web::web::ServiceConfig) {}
