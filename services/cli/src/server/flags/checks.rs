//! Flags for drift checks.

use std::num::NonZeroUsize;
use std::time::Duration;

use interlock_control::drift::checks::Settings;

#[derive(clap::Args)]
pub struct ChecksFlags {
    /// How many drift checks run at once, on all runners together
    #[arg(long, env = "INTERLOCK_MAX_CHECKS", value_name = "N", default_value = "2")]
    max_checks: NonZeroUsize,
    /// How long a drift check may plan, and how long it waits for a runner
    #[arg(long, env = "INTERLOCK_CHECK_TIMEOUT", value_name = "TIME", default_value = "30m", value_parser = crate::server::period)]
    check_timeout: Duration,
}

impl ChecksFlags {
    pub fn settings(&self) -> Settings {
        Settings { at_once: self.max_checks.get(), timeout: self.check_timeout }
    }
}
