//! Flags for the issuer of jobs' tokens.

use interlock_control::identity::Settings;

#[derive(clap::Args)]
pub struct IdentityFlags {
    /// Where you publish the files of `interlock identity export`, if clouds cannot reach this server
    /// [default: the public URL]
    #[arg(long, env = "INTERLOCK_ISSUER_URL", value_name = "URL", value_parser = issuer_url)]
    issuer_url: Option<String>,
}

impl IdentityFlags {
    pub fn settings(&self) -> Settings {
        Settings { issuer_url: self.issuer_url.clone() }
    }
}

fn issuer_url(text: &str) -> Result<String, String> {
    let is_plain = |url: &url::Url| {
        let has_more = url.query().or(url.fragment()).or(url.password()).is_some() || !url.username().is_empty();
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    let url = url::Url::parse(text.trim()).ok().filter(is_plain);
    url.map(|url| url.as_str().trim_end_matches('/').to_owned())
        .ok_or_else(|| "give an address without a query, such as https://identity.example.com/interlock".to_owned())
}
