//! Notifications by chat, email and webhook.

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    Vec::new()
}
