//! Where the makers keep their releases. A mirror has the same layout below another address.
//!
//! | | Versions | A version's files | Signature of `…_SHA256SUMS` |
//! |---|---|---|---|
//! | OpenTofu | `api.json` | `v1.9.0/tofu_1.9.0_…` | `.gpgsig` |
//! | Terraform | `index.json` | `1.9.0/terraform_1.9.0_…` | `.sig` |

use std::error::Error;
use std::str::FromStr;
use std::time::Duration;

use interlock_config::Engine;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Host, Url};

use crate::engine::platform;

const TOFU_FILES: &str = "https://github.com/opentofu/opentofu/releases/download/";
const TOFU_VERSIONS: &str = "https://get.opentofu.org/tofu/api.json";
const TERRAFORM_FILES: &str = "https://releases.hashicorp.com/terraform/";
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(600);
const MAX_FILE_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    None,
    Makers,
    /// Ends with a slash.
    Mirror(String),
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Source, String> {
        match text.trim() {
            "none" => Ok(Source::None),
            "makers" => Ok(Source::Makers),
            url => base_url(url).map(|url| Source::Mirror(url.into())),
        }
    }
}

impl Source {
    pub(super) fn is_open_to_tampering(&self) -> bool {
        let Source::Mirror(url) = self else { return false };
        let is_loopback = |url: Url| match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        url.starts_with("http:") && !Url::parse(url).is_ok_and(is_loopback)
    }
}

/// Runs show the address, so it cannot hold a secret.
pub(super) fn base_url(text: &str) -> Result<Url, String> {
    let is_plain = |url: &Url| {
        let extras = [url.password(), url.query(), url.fragment()];
        ["http", "https"].contains(&url.scheme()) && url.username().is_empty() && extras == [None; 3]
    };
    let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok().filter(is_plain);
    url.ok_or_else(|| "give a URL such as https://mirror.example.com/path, without credentials or a query".to_owned())
}

/// One engine's releases. Every error is a clause.
pub(super) struct Releases {
    pub engine: Engine,
    pub base: String,
    versions_url: String,
}

impl Releases {
    pub fn at(source: &Source, engine: Engine) -> Option<Releases> {
        let (base, versions_url) = match (source, engine) {
            (Source::None, _) => return None,
            (Source::Makers, Engine::Tofu) => (TOFU_FILES, TOFU_VERSIONS.to_owned()),
            (Source::Makers, Engine::Terraform) => (TERRAFORM_FILES, format!("{TERRAFORM_FILES}index.json")),
            (Source::Mirror(base), Engine::Tofu) => (base.as_str(), format!("{base}api.json")),
            (Source::Mirror(base), Engine::Terraform) => (base.as_str(), format!("{base}index.json")),
        };
        Some(Releases { engine, base: base.to_owned(), versions_url })
    }

    pub async fn versions(&self) -> Result<Vec<Version>, String> {
        let list: Value = serde_json::from_slice(&fetch(&self.versions_url).await?).unwrap_or_default();
        let names: Vec<&str> = match &list["versions"] {
            Value::Array(versions) => versions.iter().filter_map(|version| version["id"].as_str()).collect(),
            Value::Object(versions) => versions.keys().map(String::as_str).collect(),
            _ => return Err(format!("{} is not a list of versions", self.versions_url)),
        };
        Ok(names.into_iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub fn archive_name(&self, version: &Version) -> String {
        format!("{}_{version}_{}.zip", self.engine, platform())
    }

    pub fn checksums_name(&self, version: &Version) -> String {
        format!("{}_{version}_SHA256SUMS", self.engine)
    }

    pub fn signature_name(&self, version: &Version) -> String {
        // OpenTofu's `.sig` is cosign's.
        let ending = if self.engine == Engine::Tofu { "gpgsig" } else { "sig" };
        format!("{}.{ending}", self.checksums_name(version))
    }

    pub async fn file(&self, version: &Version, name: &str) -> Result<Vec<u8>, String> {
        fetch(&self.url(version, name)).await
    }

    fn url(&self, version: &Version, name: &str) -> String {
        let prefix = if self.engine == Engine::Tofu { "v" } else { "" };
        format!("{}{prefix}{version}/{name}", self.base)
    }
}

async fn fetch(url: &str) -> Result<Vec<u8>, String> {
    let failed = |error: reqwest::Error| {
        let deepest = std::iter::successors(Some::<&dyn Error>(&error), |error| (*error).source()).last();
        format!("{url} cannot be fetched ({})", deepest.unwrap_or(&error))
    };
    let client = reqwest::Client::builder().https_only(url.starts_with("https:")).timeout(LONGEST_DOWNLOAD);
    let client = client.connect_timeout(LONGEST_SILENCE).read_timeout(LONGEST_SILENCE).build().map_err(failed)?;
    let mut response = client.get(url).send().await.map_err(failed)?;
    if !response.status().is_success() {
        return Err(format!("{url} answers {}", response.status()));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_FILE_BYTES {
            return Err(format!("{url} is larger than {} MiB", MAX_FILE_BYTES >> 20));
        }
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_makers_files_are_where_they_publish_them() {
        let version = Version::new(1, 9, 0);
        let signature = |engine| {
            let releases = Releases::at(&Source::Makers, engine).unwrap();
            releases.url(&version, &releases.signature_name(&version))
        };
        assert_eq!(signature(Engine::Tofu), format!("{TOFU_FILES}v1.9.0/tofu_1.9.0_SHA256SUMS.gpgsig"));
        assert_eq!(signature(Engine::Terraform), format!("{TERRAFORM_FILES}1.9.0/terraform_1.9.0_SHA256SUMS.sig"));
    }

    #[test]
    fn a_source_holds_no_secret_and_plain_http_is_noticed() {
        for text in ["https://ann:pass@example.com", "https://example.com/?key=1", "file:///srv", "example.com", ""] {
            assert!(text.parse::<Source>().is_err(), "{text}");
        }
        let is_open = |text: &str| text.parse::<Source>().unwrap().is_open_to_tampering();
        assert!(is_open("http://example.com/tofu"));
        assert!(!["https://example.com", "http://127.0.0.1:81", "makers", "none"].into_iter().any(is_open));
    }
}
