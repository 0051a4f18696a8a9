//! One commit across many workspaces.

use interlock_review::{Finding, Line, OutputChange, Override};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Risk;
use crate::api::{Abilities, Freeze, Run};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CommitReview {
    pub commit: String,
    pub subject: String,
    pub author: String,
    /// The commit's newest tracked run in each workspace, by the workspace's name.
    pub runs: Vec<CommitRun>,
    /// All that the runs which await approval would do. Each change is in one group only.
    pub groups: Vec<ChangeGroup>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CommitRun {
    #[serde(flatten)]
    pub run: Run,
    pub risk: Option<Risk>,
    /// Unsigned lines that put data at stake. Each is signed by itself, on the run.
    pub stateful_pending: usize,
    /// Commits since the last accepted run, other than this one, that the plan also carries.
    pub other_commits: usize,
    pub you: Abilities,
    pub waiting: Option<String>,
    pub freezes: Vec<Freeze>,
}

/// The changes that read the same in exactly these workspaces.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ChangeGroup {
    pub workspaces: Vec<String>,
    pub lines: Vec<Line>,
    pub overrides: Vec<Override>,
    pub findings: Vec<Finding>,
    pub outputs: Vec<OutputChange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApproveCommit {
    pub runs: Vec<SeenPlan>,
    /// For the signatures.
    pub reason: Option<String>,
}

/// A run, and the digest of the plan that the caller read.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SeenPlan {
    pub run: String,
    pub digest: String,
}

/// What became of one run when several were approved in one act.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    pub run: String,
    pub workspace: String,
    pub result: DecisionResult,
    /// How many items the caller signed in this act.
    pub signed: usize,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DecisionResult {
    /// Nothing about the run changed.
    Refused,
    /// It still needs signatures that this act cannot give.
    Waiting,
    Approved,
}

impl SeenPlan {
    /// Reads `RUN:DIGEST`.
    pub fn parse(text: &str) -> Result<SeenPlan, String> {
        let (run, digest) = text.split_once(':').ok_or("Give the run and its digest as RUN:DIGEST.")?;
        Ok(SeenPlan { run: run.trim().to_owned(), digest: digest.to_owned() })
    }
}

impl CommitRun {
    /// Whether the caller would get anywhere by including it in an approval.
    pub fn is_open_to_caller(&self) -> bool {
        let unsigned = self.run.pending.len();
        self.you.approve
            && !self.you.break_glass
            && (unsigned == 0 || (self.you.sign && unsigned > self.stateful_pending))
    }
}
