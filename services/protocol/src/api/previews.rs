//! Pull requests and their previews.

use chrono::{DateTime, Utc};
use interlock_review::{Summary, Verdict};
pub use interlock_rules::previews::{PullStage, PullStanding, PullState, Trust};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::RunStatus;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PullRequest {
    pub repo: String,
    pub number: i64,
    pub title: String,
    /// The author's login on the forge.
    pub author: String,
    pub state: PullState,
    pub draft: bool,
    pub base_branch: String,
    pub head_branch: String,
    pub head_commit: String,
    /// The base branch's commit that the head was last merged with.
    pub base_commit: Option<String>,
    pub trust: Trust,
    pub stage: PullStage,
    /// Why there is no preview, and the next step.
    pub message: Option<String>,
    /// The first of the files that conflict.
    pub conflicts: Vec<String>,
    /// Who allowed `head_commit`.
    pub allowed_by: Option<String>,
    /// One for each workspace that it concerns, by name.
    pub previews: Vec<WorkspacePreview>,
    pub overlaps: Vec<Overlap>,
    pub may_allow: bool,
    pub may_preview: bool,
    /// Its page in Interlock.
    pub url: String,
    pub forge_url: String,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspacePreview {
    pub workspace: String,
    /// Why the pull request concerns it.
    pub reason: String,
    pub switched_off: bool,
    /// Null while the head is not allowed, or the workspace has switched previews off.
    pub run: Option<PreviewRun>,
    /// The base has changed what the workspace reads since this preview.
    pub outdated: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PreviewRun {
    pub id: String,
    pub status: RunStatus,
    pub verdict: Option<Verdict>,
    pub summary: Option<Summary>,
    /// How many items would need a signature after the merge.
    pub signatures: usize,
    pub error: Option<String>,
    pub url: String,
}

/// Objects of one workspace that another open pull request changes too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Overlap {
    pub workspace: String,
    /// The other pull request, which is of the same repository.
    pub number: i64,
    pub title: String,
    pub forge_url: String,
    pub addresses: Vec<String>,
}

/// The pull request that a run is a preview of.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PreviewOf {
    pub repo: String,
    pub number: i64,
    pub title: String,
    /// The run's own commit is the merge of this one and `base_commit`.
    pub head_commit: String,
    pub base_commit: String,
    /// No newer preview has taken its place.
    pub is_current: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PullQuery {
    pub repo: Option<String>,
    /// Only those that concern this workspace.
    pub workspace: Option<String>,
    /// Include closed and merged ones.
    #[serde(default)]
    pub all: bool,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
    /// How many to leave out at the start.
    pub skip: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowCommit {
    /// The full hash of the commit that was read. It must be the pull request's head.
    pub commit: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PreviewAgain {
    /// Without it, each concerned workspace in which the caller may start runs.
    pub workspace: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewSetting {
    pub enabled: bool,
}

impl PullRequest {
    pub fn standing(&self) -> PullStanding {
        let runs = self.previews.iter().filter_map(|preview| preview.run.as_ref());
        PullStanding::of(self.state, self.stage, runs.map(|run| (run.status, run.signatures)))
    }
}
