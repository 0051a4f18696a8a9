//! Flags for pools.

use interlock_control::pools::Settings;

#[derive(clap::Args)]
pub struct PoolsFlags {}

impl PoolsFlags {
    pub fn settings(&self) -> Settings {
        Settings {}
    }
}
