//! Signing in: how often it may be tried, how recent it must be, and which roles a provider's groups give.

pub mod freshness;
pub mod newcomer;
pub mod origin;
pub mod teams;
pub mod throttle;
