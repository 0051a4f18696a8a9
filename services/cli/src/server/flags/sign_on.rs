//! Flags for sign-on.

use interlock_control::sign_on::Settings;

#[derive(clap::Args)]
pub struct SignOnFlags {}

impl SignOnFlags {
    pub fn settings(&self) -> Settings {
        Settings {}
    }
}
