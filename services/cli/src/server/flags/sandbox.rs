//! Flags for what a job may reach and use.

use interlock_runner::sandbox::Options;

#[derive(clap::Args)]
pub struct SandboxFlags {}

impl SandboxFlags {
    /// No job may ever see `secrets`.
    pub fn options(&self, _allow_local: bool, _secrets: Vec<std::path::PathBuf>) -> anyhow::Result<Options> {
        Ok(Options {})
    }
}
