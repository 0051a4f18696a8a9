//! What forges tell and are told, in one shape for all of them. Every text from a forge is somebody's own text.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Kind;

pub(super) const MAX_MARKER_BYTES: usize = 200;
const MAX_NAME_BYTES: usize = 255;
const MAX_GITLAB_URL_BYTES: usize = 255;
const ELLIPSIS: &str = "…";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Account {
    /// Survives a renaming, and is unique within [`super::Project::site`].
    pub id: String,
    /// Can be given up, and then taken by someone else.
    pub login: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// Whom comments and statuses come from.
    pub account: Account,
    /// A sentence for each permission that is missing: what will not work, and what to grant.
    pub missing: Vec<String>,
    /// None for an App, whose tokens are renewed, and where the forge does not tell.
    pub token_expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    /// Its page. Always `http` or `https`, or else empty.
    pub url: String,
    pub author: Account,
    pub head_commit: String,
    pub head_branch: String,
    pub base_branch: String,
    /// Also true when the head's repository is gone or unknown.
    pub is_from_fork: bool,
    pub is_draft: bool,
    pub state: PullState,
    /// The commit that the merge left on the base branch: the merge, the squash, or the head after a fast-forward.
    pub merge_commit: Option<String>,
    pub merged_by: Option<Account>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    Open,
    Merged,
    Closed,
}

/// As the commits claim it: whoever makes a commit chooses its addresses, and forges find the accounts from those.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Authors {
    /// GitLab names no accounts for commits.
    pub accounts: Vec<Account>,
    pub emails: Vec<String>,
    /// Their trailers can name further authors.
    pub messages: Vec<String>,
    /// False if the forge lists only a part of the commits, as GitHub does beyond 250.
    pub is_complete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub author: Account,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// What branch protection requires, such as `interlock/prod`.
    pub name: String,
    pub state: StatusState,
    pub description: String,
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatusState {
    Pending,
    /// Only GitLab tells this from pending.
    Running,
    Success,
    Failure,
    /// Never satisfies branch protection.
    Canceled,
}

impl Status {
    pub(super) fn fitted(&self, kind: Kind) -> Status {
        // GitHub refuses a description with a character of four bytes.
        let description: String =
            self.description.chars().filter(|c| kind != Kind::GitHub || c.len_utf8() < 4).collect();
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        Status {
            name: fitted_name(&self.name),
            state: self.state,
            description: cut(&description, if kind == Kind::GitHub { 140 } else { 255 }),
            url: self.url.clone().filter(|url| kind != Kind::GitLab || url.len() <= MAX_GITLAB_URL_BYTES),
        }
    }
}

/// Two long names must not become one, or one workspace's success could hide another's failure.
fn fitted_name(name: &str) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name.to_owned();
    }
    let digest = hex::encode(&Sha256::digest(name).as_slice()[..8]);
    cut(name, MAX_NAME_BYTES - digest.len()) + &digest
}

pub(super) fn cut(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", &text[..text.floor_char_boundary(max_bytes - ELLIPSIS.len())])
}
