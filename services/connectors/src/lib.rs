//! Talks to git hosts, and reads and sends webhooks.
//!
//! Everything here blocks, so asynchronous callers use `spawn_blocking`. Nothing here knows of organizations,
//! workspaces or the database.

pub mod address;
pub mod git;
pub mod receiver;
pub mod webhook;
