//! Flags for checks.

use interlock_control::drift::checks::Settings;

#[derive(clap::Args)]
pub struct ChecksFlags {}

impl ChecksFlags {
    pub fn settings(&self) -> Settings {
        Settings {}
    }
}
