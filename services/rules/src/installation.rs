//! What the installation's administrators manage.

pub mod addresses;
