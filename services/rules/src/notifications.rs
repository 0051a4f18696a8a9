//! Notifications by chat, email and webhook.
