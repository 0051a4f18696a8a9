//! What the installation's administrators manage.

pub mod allowed_address;
pub mod tombstone;

pub use allowed_address::Model as AllowedAddress;
use serde::{Deserialize, Serialize};
pub use tombstone::Model as Tombstone;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InstallationChange {}
