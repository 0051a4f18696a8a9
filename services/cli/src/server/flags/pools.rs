//! Flags for rate limits.

use std::num::NonZeroU32;

use interlock_control::pools::Settings;

#[derive(clap::Args)]
pub struct PoolsFlags {
    /// How many calls one token or browser session may make in a minute; 0 is no limit
    #[arg(long, env = "INTERLOCK_RATE_LIMIT", value_name = "N", default_value_t = 60_000)]
    rate_limit: u32,
    /// How many calls without a valid token one address may make in a minute; 0 is no limit
    #[arg(long, env = "INTERLOCK_ANONYMOUS_RATE_LIMIT", value_name = "N", default_value_t = 6_000)]
    anonymous_rate_limit: u32,
}

impl PoolsFlags {
    pub fn settings(&self) -> Settings {
        Settings {
            per_token: NonZeroU32::new(self.rate_limit),
            per_address: NonZeroU32::new(self.anonymous_rate_limit),
        }
    }
}
