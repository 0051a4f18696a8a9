//! Runs, their signatures and their logs.

use chrono::{DateTime, Utc};
use interlock_review::outcome::LineOutcome;
use interlock_review::{Item, Review, Summary, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Basis, Freeze, Reservation, RunKind, RunOptions, RunStatus};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewRun {
    pub destroy: bool,
    pub refresh_only: bool,
    pub replace: Vec<String>,
    pub target: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: String,
    /// Counts from 1 in its workspace.
    pub number: i64,
    pub workspace: String,
    pub kind: RunKind,
    #[serde(flatten)]
    pub options: RunOptions,
    pub commit: String,
    pub subject: String,
    /// The commit's author, by email.
    pub author: String,
    /// Why the run was started.
    pub trigger: String,
    pub status: RunStatus,
    /// The SHA-256 of the sealed artifact.
    pub digest: Option<String>,
    /// Why it ended early, and what to do.
    pub error: Option<String>,
    /// The items that are still unsigned.
    pub pending: Vec<String>,
    pub verdict: Option<Verdict>,
    /// Null until there is a plan, and if planning failed.
    pub summary: Option<Summary>,
    /// A person's name, or `system:auto_apply`.
    pub approved_by: Option<String>,
    pub superseded_by: Option<String>,
    pub url: String,
    /// Null unless the server that made the run exports traces.
    #[serde(default)]
    pub trace_id: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    pub review: Option<Review>,
    /// When the review of this preview was removed for its age.
    #[serde(default)]
    pub review_expired_at: Option<DateTime<Utc>>,
    pub items: Vec<SignedItem>,
    /// The newest hundred of the commits since the last accepted run.
    pub commits: Vec<Commit>,
    /// Commits whose author and pusher match nobody here, so that the second-person rule cannot exclude them.
    pub unattributed: Vec<String>,
    /// Those who pushed or merged the commits, as the forge names them, and match nobody here.
    pub unknown_pushers: Vec<String>,
    /// Why the push of its commit concerned the workspace. Null if no push did.
    pub cause: Option<super::triggers::Cause>,
    #[serde(default)]
    pub merges: super::merges::Merges,
    /// Who may sign.
    pub signers: Vec<String>,
    /// Fewer people may sign than an item needs: what is missing, and the way out.
    pub shortage: Option<String>,
    /// The workspace's freezes, until the run applies or ends.
    #[serde(default)]
    pub freezes: Vec<Freeze>,
    /// Set while the workspace is reserved for this run.
    pub reservation: Option<Reservation>,
    pub you: Abilities,
    #[serde(default)]
    pub order: super::order::RunOrdering,
    /// What keeps a queued or approved run from starting, or that an apply was asked to stop.
    pub waiting: Option<String>,
    /// Nothing more happens without a person: it has ended, awaits approval, or waits behind a hold, freeze or fault.
    pub settled: bool,
    /// What the apply did to each line.
    pub outcome: Vec<LineOutcome>,
    /// The engine and its version.
    pub engine: Option<String>,
    /// Where that version came from, and what asked for it.
    pub engine_reason: Option<String>,
    /// When the run's runner was last heard.
    pub last_heartbeat_at: Option<DateTime<Utc>>,
    pub expires_at: Option<DateTime<Utc>>,
    /// Only of a drift check.
    #[serde(default)]
    pub check: Option<super::drift::checks::Check>,
    /// Only of a preview.
    #[serde(default)]
    pub preview: Option<super::previews::PreviewOf>,
    /// Rises with every change to the run.
    pub revision: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SignedItem {
    #[serde(flatten)]
    pub item: Item,
    pub signed: bool,
    /// How many signatures it takes.
    #[serde(default)]
    pub needs: u32,
    /// How many of its signatures count.
    #[serde(default)]
    pub counted: u32,
    pub signatures: Vec<Signature>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Signature {
    pub by: String,
    pub basis: Basis,
    /// False once it has lapsed.
    #[serde(default = "counts_unless_said")]
    pub counts: bool,
    pub reason: Option<String>,
    pub at: DateTime<Utc>,
}

fn counts_unless_said() -> bool {
    true
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    pub author_name: String,
    pub author: String,
    pub at: DateTime<Utc>,
}

/// What the caller can do with a run now.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Abilities {
    pub sign: bool,
    /// Why they cannot sign a run that awaits approval.
    pub cannot_sign: Option<String>,
    /// True also while items are pending.
    pub approve: bool,
    pub reject: bool,
    pub cancel: bool,
    pub kill: bool,
    pub plan_again: bool,
    pub reserve: bool,
    pub unreserve: bool,
    /// Their break-glass is open here. Signing and approving use it where nothing less will do.
    pub break_glass: bool,
    /// The run is approved and frozen, and their break-glass can let it pass.
    pub pass_freeze: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignOff {
    pub digest: String,
    pub items: Vec<String>,
    /// The typed address of each stateful line.
    #[serde(default)]
    pub confirm: Vec<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Approve {
    pub digest: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RunQuery {
    /// Only runs with a lower number.
    pub before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct WaitQuery {
    /// How many seconds to wait for the run to settle: 30 unless given, and at most 60.
    pub wait: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct LogQuery {
    /// The `next` of the last reply.
    #[serde(default)]
    pub after: i64,
    /// How many seconds to wait for more text, at most 60.
    #[serde(default)]
    pub wait: u64,
    /// The `revision` of the last reply. If the run has another by now, the call does not wait.
    pub revision: Option<i64>,
}

/// A stretch of a run's log. Ask again until `text` is empty, or, to follow it, until `settled`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Log {
    pub text: String,
    pub next: i64,
    /// This is all of it, and nothing more comes without a person.
    pub settled: bool,
    /// The run's revision. A waiting call also returns when it changes.
    pub revision: i64,
    /// When the log was removed for its age.
    #[serde(default)]
    pub expired_at: Option<DateTime<Utc>>,
}
