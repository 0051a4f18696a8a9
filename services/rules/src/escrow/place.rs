//! The place that holds the copies.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const DEFAULT_REGION: &str = "us-east-1";
const MAX_TARGET_BYTES: usize = 512;

/// It never holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EscrowPlace {
    Directory {
        /// On the server's machine.
        path: String,
    },
    Bucket {
        bucket: String,
        /// Empty, or without a slash at either end.
        prefix: String,
        region: String,
        /// Null for Amazon S3.
        endpoint: Option<String>,
    },
}

/// A place as a person gave it.
#[derive(Debug, Clone, Copy, Default)]
pub struct PlaceWords<'a> {
    pub target: &'a str,
    pub region: Option<&'a str>,
    pub endpoint: Option<&'a str>,
}

/// No message repeats the input, in which there may be a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PlaceError {
    #[error(
        "That is not a place for escrow. Give s3://BUCKET/PREFIX, or the absolute path of a directory on the server."
    )]
    Target,
    #[error(
        "That is not a bucket's name and prefix. Use letters, digits, dots, dashes and underscores, as in \
         s3://acme-escrow/interlock, and give credentials apart."
    )]
    Bucket,
    #[error("That is not a region. Give one such as eu-west-1.")]
    Region,
    #[error("That is not an AWS account. Give its twelve digits.")]
    Account,
    #[error("A directory has no region, endpoint, account or access key. Leave them out, or give s3://BUCKET.")]
    NotABucket,
    #[error(
        "A bucket needs an access key of its own: its id and its secret, each one word. Interlock never uses the \
         server's credentials."
    )]
    AccessKey,
}

impl EscrowPlace {
    pub fn parse(words: PlaceWords<'_>) -> Result<EscrowPlace, PlaceError> {
        let target = words.target.trim();
        if target.len() > MAX_TARGET_BYTES || target.contains(char::is_control) {
            return Err(PlaceError::Target);
        }
        let Some(location) = target.strip_prefix("s3://") else {
            let path = Some(target.strip_prefix("file://").unwrap_or(target)).filter(|path| path.starts_with('/'));
            let path = format!("/{}", path.ok_or(PlaceError::Target)?.trim_matches('/'));
            let is_bare = words.region.is_none() && words.endpoint.is_none();
            return if is_bare { Ok(EscrowPlace::Directory { path }) } else { Err(PlaceError::NotABucket) };
        };
        let location = location.trim_end_matches('/');
        let region = words.region.unwrap_or(DEFAULT_REGION);
        if !location.split('/').all(|segment| is_word(segment, "-_.")) {
            return Err(PlaceError::Bucket);
        }
        if !is_word(region, "-") {
            return Err(PlaceError::Region);
        }
        let (bucket, prefix) = location.split_once('/').unwrap_or((location, ""));
        Ok(EscrowPlace::Bucket {
            bucket: bucket.to_owned(),
            prefix: prefix.to_owned(),
            region: region.to_owned(),
            endpoint: words.endpoint.map(|endpoint| endpoint.trim_end_matches('/').to_owned()),
        })
    }

    /// The path or the `s3://` address.
    pub fn target(&self) -> String {
        match self {
            EscrowPlace::Directory { path } => path.clone(),
            EscrowPlace::Bucket { bucket, prefix, .. } => {
                format!("s3://{bucket}/{prefix}").trim_end_matches('/').to_owned()
            }
        }
    }

    /// Where a person finds a file of the layout.
    pub fn address_of(&self, file: &str) -> String {
        format!("{}/{file}", self.target().trim_end_matches('/'))
    }
}

impl fmt::Display for EscrowPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EscrowPlace::Bucket { endpoint: Some(endpoint), .. } => write!(f, "{} at {endpoint}", self.target()),
            EscrowPlace::Bucket { region, .. } => write!(f, "{} in {region}", self.target()),
            EscrowPlace::Directory { path } => f.write_str(path),
        }
    }
}

fn is_word(text: &str, punctuation: &str) -> bool {
    !text.trim_matches('.').is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(target: &str, region: Option<&str>) -> Result<String, PlaceError> {
        EscrowPlace::parse(PlaceWords { target, region, endpoint: None }).map(|place| place.to_string())
    }

    #[test]
    fn a_place_reads_the_same_however_it_is_written() {
        for target in ["/mnt/es crow", " /mnt/es crow/\r\n", "file:///mnt/es crow"] {
            assert_eq!(parse(target, None).unwrap(), "/mnt/es crow");
        }
        assert_eq!(parse("s3://acme/", None).unwrap(), "s3://acme in us-east-1");
        assert_eq!(parse("s3://acme/a/b/", Some("eu-west-1")).unwrap(), "s3://acme/a/b in eu-west-1");
    }

    #[test]
    fn no_part_of_a_bucket_can_change_the_address_that_is_called() {
        for target in ["s3://", "s3://key:secret@acme", "s3://acme/../other", "s3://acme//a", "s3://acme?acl"] {
            assert_eq!(parse(target, None), Err(PlaceError::Bucket), "{target}");
        }
        assert_eq!(parse("s3://acme", Some("example.com/")), Err(PlaceError::Region));
        for target in ["", "escrow", "~/escrow", "gs://acme", "/a\nb"] {
            assert_eq!(parse(target, None), Err(PlaceError::Target), "{target}");
        }
        assert_eq!(parse("/mnt", Some("eu-west-1")), Err(PlaceError::NotABucket));
    }
}
