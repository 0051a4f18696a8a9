//! Flags for identity.

use interlock_control::identity::Settings;

#[derive(clap::Args)]
pub struct IdentityFlags {}

impl IdentityFlags {
    pub fn settings(&self) -> Settings {
        Settings {}
    }
}
