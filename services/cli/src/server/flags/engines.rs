//! Flags for where engines come from.

use interlock_runner::engines::Options;

#[derive(clap::Args)]
pub struct EngineFlags {}

impl EngineFlags {
    pub fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {})
    }
}
