//! Notifications by chat, email and webhook.

use crate::endpoint::endpoints;

endpoints!();
