//! The pull requests behind a run, and the forge accounts of people.

use chrono::{DateTime, Utc};
pub use interlock_rules::signing::Authors;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::approvals::Difference;

/// The merged pull requests whose commits a run carries.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Merges {
    /// The highest number first.
    pub pull_requests: Vec<MergedPullRequest>,
    /// Whether the forge has named their authors.
    pub authors: Authors,
    /// Why it has not, and what that means for signing.
    pub notice: Option<String>,
    /// Logins that opened one of them and match nobody here, so that the second-person rule cannot exclude them.
    pub unknown_accounts: Vec<String>,
    pub against_preview: Option<AgainstPreview>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MergedPullRequest {
    pub number: i64,
    pub title: String,
    /// Its page on the forge: `http`, `https` or empty.
    pub url: String,
    pub author: Participant,
    pub merged_by: Option<Participant>,
    /// Those who approved it on the forge. That is no signature.
    pub reviewers: Vec<Participant>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Participant {
    pub login: String,
    /// Whom the account is tied to.
    pub person: Option<String>,
}

/// How a run's plan differs from the last preview of its pull requests.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgainstPreview {
    pub pull_request: i64,
    /// The preview's run.
    pub preview: String,
    /// The pull request was pushed to after this preview, and no later one finished.
    pub is_of_earlier_push: bool,
    /// One sentence, without values.
    pub summary: String,
    /// How many of the first differences take a signature, and were not in the preview like this.
    pub surprises: usize,
    pub differences: Vec<Difference>,
    pub identical: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ForgeAccount {
    pub person: String,
    /// The forge, such as `github.com`.
    pub site: String,
    /// What the tie holds by. It survives a renaming.
    pub account_id: String,
    /// As it was when the account was tied.
    pub login: String,
    /// The person showed a token of the account. Otherwise an admin said so.
    pub verified: bool,
    pub tied_by: String,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TieAccount {
    pub login: String,
    /// Such as `github.com`. Needed only where the organization uses several forges.
    pub site: Option<String>,
}

/// It has no `Debug`, since it holds a secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyAccount {
    /// A token of the caller's own account. It is shown to the forge once, and not kept.
    pub token: String,
    /// Such as `github.com`. Needed only where the organization uses several forges.
    pub site: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UntieAccount {
    pub login: String,
    /// Needed only where the person has that login on several forges.
    pub site: Option<String>,
}

impl std::fmt::Display for Participant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.person {
            Some(person) => write!(f, "{person} (@{})", self.login),
            None => write!(f, "@{}", self.login),
        }
    }
}

impl MergedPullRequest {
    /// Who opened, approved and merged it.
    pub fn people(&self) -> String {
        let reviewers = self.reviewers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let approved = if reviewers.is_empty() { "nobody" } else { &reviewers };
        let merged = self.merged_by.as_ref().map(|merger| format!(", merged by {merger}")).unwrap_or_default();
        format!("opened by {}, approved by {approved}{merged}", self.author)
    }
}
