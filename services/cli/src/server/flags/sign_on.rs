//! Flags for sign-on.

use interlock_control::sign_on::{Settings, TrustedProxy};

#[derive(clap::Args)]
pub struct SignOnFlags {
    /// Believe X-Forwarded-For from this proxy or range, so that sign-ins are throttled by each person's address. Repeats
    #[arg(long = "trusted-proxy", env = "INTERLOCK_TRUSTED_PROXIES", value_name = "CIDR", value_delimiter = ',')]
    trusted_proxies: Vec<TrustedProxy>,
}

impl SignOnFlags {
    pub fn settings(&self) -> Settings {
        Settings { trusted_proxies: self.trusted_proxies.clone() }
    }
}
