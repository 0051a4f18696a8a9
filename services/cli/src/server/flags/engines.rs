//! Flags for where engines and providers come from.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use interlock_runner::engines::{Options, Source};

#[derive(clap::Args)]
pub struct EngineFlags {
    /// Where other versions of OpenTofu than the PATH's come from: `makers`, a mirror's URL, or `none`
    #[arg(long, env = "INTERLOCK_TOFU_SOURCE", value_name = "SOURCE", default_value = "makers")]
    tofu_source: Source,
    /// The same for Terraform
    #[arg(long, env = "INTERLOCK_TERRAFORM_SOURCE", value_name = "SOURCE", default_value = "makers")]
    terraform_source: Source,
    /// Download only engines whose checksums one of these OpenPGP keys has signed. Needs gpgv. Repeats
    #[arg(long, value_name = "FILE")]
    engine_keyring: Vec<PathBuf>,
    /// Take providers from this network mirror only, unless there is a --provider-mirror
    #[arg(long, value_name = "URL")]
    provider_network_mirror: Option<String>,
}

impl EngineFlags {
    pub fn options(&self) -> Result<Options> {
        let options = Options {
            tofu_source: self.tofu_source.clone(),
            terraform_source: self.terraform_source.clone(),
            keyrings: self.engine_keyring.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            network_mirror: self.provider_network_mirror.clone(),
        };
        options.check().map_err(|problem| anyhow!(problem))?;
        Ok(options)
    }
}
