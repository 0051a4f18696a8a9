//! Which forge a repository is on, where its API is, and what the repository is called there.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::model::MAX_MARKER_BYTES;
use super::{ForgeError, Result};
use crate::git::trim_pasted;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    GitHub,
    GitLab,
    /// Or Forgejo.
    Gitea,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub kind: Kind,
    /// Without a trailing slash, such as `https://gitlab.example.com/api/v4`.
    pub api_url: String,
    /// `owner/name`; on GitLab with any subgroups between.
    pub path: String,
}

/// What a person says where the clone URL does not tell, or misleads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Overrides<'a> {
    pub kind: Option<Kind>,
    /// The forge's own address will do.
    pub api_url: Option<&'a str>,
    pub path: Option<&'a str>,
}

impl Kind {
    /// The word that [`Kind::from_str`] reads. `Display` gives the name for people.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::GitHub => "github",
            Self::GitLab => "gitlab",
            Self::Gitea => "gitea",
        }
    }

    /// The reference in the project's own repository that holds a pull request's head, also one from a fork.
    pub fn head_ref(self, number: u64) -> String {
        match self {
            Self::GitHub | Self::Gitea => format!("refs/pull/{number}/head"),
            Self::GitLab => format!("refs/merge-requests/{number}/head"),
        }
    }

    /// The bytes that a comment's body may have, with room left for its marker.
    pub fn comment_limit(self) -> usize {
        // Gitea sets no limit, but older installations on MySQL store no more.
        let whole = if self == Self::GitLab { 1_000_000 } else { 65_535 };
        whole - MAX_MARKER_BYTES - 32
    }

    fn api_suffix(self) -> &'static str {
        match self {
            Self::GitHub => "/api/v3",
            Self::GitLab => "/api/v4",
            Self::Gitea => "/api/v1",
        }
    }

    fn of_host(host: &str) -> Option<Kind> {
        match host.strip_prefix("ssh.").or(host.strip_prefix("altssh.")).unwrap_or(host).split('.').next()? {
            _ if host.ends_with(".ghe.com") => Some(Self::GitHub),
            _ if host == "codeberg.org" => Some(Self::Gitea),
            first_label => first_label.parse().ok(),
        }
    }
}

impl FromStr for Kind {
    type Err = ForgeError;

    fn from_str(text: &str) -> Result<Kind> {
        match text.trim().to_ascii_lowercase().as_str() {
            "github" => Ok(Self::GitHub),
            "gitlab" => Ok(Self::GitLab),
            "gitea" | "forgejo" => Ok(Self::Gitea),
            _ => Err(invalid("That is not a kind of forge. Choose github, gitlab, gitea or forgejo.")),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea",
        })
    }
}

impl Project {
    /// Connects to nothing.
    pub fn derive(clone_url: &str, overrides: Overrides<'_>) -> Result<Project> {
        let clone = web_form(clone_url);
        let given = overrides.api_url.map(trim_pasted).filter(|url| !url.is_empty()).map(api_address).transpose()?;
        let kind = overrides.kind.or_else(|| guess_kind(given.as_ref(), clone.as_ref())).ok_or_else(|| {
            invalid("The address does not tell which forge this is. Name its kind: github, gitlab, gitea or forgejo.")
        })?;
        let api_url = match (given, &clone) {
            (Some(given), _) => api_of(kind, &given, given.path()),
            (None, Some(clone)) => api_of(kind, clone, split_path(kind, clone.path(), "").0),
            (None, None) => return Err(invalid("The repository's address names no host. Give the forge's API URL.")),
        };
        let path = match (overrides.path.map(trim_pasted).filter(|path| !path.is_empty()), &clone) {
            (Some(path), _) => bare_path(path),
            (None, Some(clone)) => split_path(kind, clone.path(), &root_of(kind, &api_url)).1,
            (None, None) => "",
        };
        if !is_project_path(kind, path) {
            return Err(invalid("The project's name on the forge is not clear. Give it in the form owner/name."));
        }
        Ok(Project { kind, api_url, path: path.to_owned() })
    }

    /// The forge as people know it, such as `github.com`. An account's id means something only together with this.
    pub fn site(&self) -> String {
        let address = self.api_url.split_once("://").map_or(&*self.api_url, |(_, rest)| rest);
        let site = address.strip_suffix(self.kind.api_suffix());
        site.unwrap_or_else(|| address.strip_prefix("api.").unwrap_or(address)).to_owned()
    }

    /// Whether git reaches this address over HTTP at the forge itself. The forge's token must go nowhere else.
    pub fn serves(&self, clone_url: &str) -> bool {
        let scheme = self.api_url.split("://").next().unwrap_or_default();
        let site = Url::parse(&format!("{scheme}://{}", self.site()));
        Url::parse(clone_url).is_ok_and(|clone| site.is_ok_and(|site| site.origin() == clone.origin()))
    }
}

/// The address that a browser would use. An SSH port says nothing of the web server's.
fn web_form(clone_url: &str) -> Option<Url> {
    let text = trim_pasted(clone_url);
    let url = match text.split_once(':') {
        _ if text.starts_with('/') => return None,
        Some((host, path)) if !path.starts_with("//") => Url::parse(&format!("ssh://{host}/{path}")).ok()?,
        _ => Url::parse(text).ok()?,
    };
    if matches!(url.scheme(), "http" | "https") {
        return Some(url);
    }
    let host = url.host_str()?.to_ascii_lowercase();
    let host = match host.as_str() {
        "ssh.github.com" => "github.com",
        "altssh.gitlab.com" => "gitlab.com",
        host => host,
    };
    Url::parse(&format!("https://{host}/{}", url.path().trim_start_matches('/'))).ok()
}

fn api_address(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        let has_more = !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some();
        matches!(url.scheme(), "http" | "https") && !has_more
    };
    Url::parse(text).ok().filter(is_plain).ok_or_else(|| {
        invalid(
            "The API URL is not a plain web address. Give one such as https://git.example.com, with no secret in it.",
        )
    })
}

fn guess_kind(api: Option<&Url>, clone: Option<&Url>) -> Option<Kind> {
    let path = api.map_or("", |api| api.path().trim_end_matches('/'));
    let by_path = [Kind::GitHub, Kind::GitLab, Kind::Gitea].into_iter().find(|kind| path.ends_with(kind.api_suffix()));
    by_path.or_else(|| clone.into_iter().chain(api).find_map(|url| Kind::of_host(url.host_str()?)))
}

fn api_of(kind: Kind, url: &Url, root: &str) -> String {
    let host = url.host_str().unwrap_or_default();
    if kind == Kind::GitHub
        && (matches!(host, "github.com" | "www.github.com" | "api.github.com") || host.ends_with(".ghe.com"))
    {
        return format!("https://api.{}", host.trim_start_matches("www.").trim_start_matches("api."));
    }
    let root = root.trim_end_matches('/').trim_end_matches(kind.api_suffix());
    format!("{}{root}{}", url.origin().ascii_serialization(), kind.api_suffix())
}

/// The path below which a forge is served, such as `/gitlab`.
fn root_of(kind: Kind, api_url: &str) -> String {
    Url::parse(api_url).map(|url| url.path().trim_end_matches(kind.api_suffix()).to_owned()).unwrap_or_default()
}

/// Into the forge's root and the project. On GitLab only a `known_root` tells a root from a group.
fn split_path<'a>(kind: Kind, path: &'a str, known_root: &str) -> (&'a str, &'a str) {
    let path = path.trim_end_matches('/');
    let project_start = match kind {
        Kind::GitLab if path.starts_with(&format!("{known_root}/")) => known_root.len(),
        Kind::GitLab => 0,
        Kind::GitHub | Kind::Gitea => path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at),
    };
    (&path[..project_start], bare_path(&path[project_start..]))
}

fn bare_path(path: &str) -> &str {
    let path = path.trim_matches('/');
    path.strip_suffix(".git").unwrap_or(path)
}

fn is_project_path(kind: Kind, path: &str) -> bool {
    let is_name = |name: &str| {
        name.contains(|c| c != '.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._+".contains(c))
    };
    let depth = path.split('/').count();
    path.len() <= 1024 && path.split('/').all(is_name) && (depth == 2 || (depth > 2 && kind == Kind::GitLab))
}

fn invalid(message: &str) -> ForgeError {
    ForgeError::Invalid(message.to_owned())
}
