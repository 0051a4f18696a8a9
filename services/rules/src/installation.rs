//! What the installation's administrators manage.

pub mod addresses;
pub mod master_key;
