//! Sends notifications.
