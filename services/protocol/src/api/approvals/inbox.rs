//! What waits for a person, and how the workspaces stand.

use chrono::{DateTime, Utc};
use interlock_review::outline::count;
use interlock_review::{Action, Cause, Line, Review, Summary};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::{BreakGlass, Request, RunKind, RunOptions, RunStatus};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Inbox {
    /// Those that the caller can sign or approve: the gravest first, then the oldest.
    pub runs: Vec<WaitingRun>,
    /// The other runs that await approval, in the same order.
    pub runs_for_others: Vec<WaitingRun>,
    /// Those that the caller can confirm.
    pub requests: Vec<Request>,
    /// Open, or not yet reviewed.
    pub break_glass: Vec<BreakGlass>,
    pub held: Vec<WorkspaceStatus>,
    pub frozen: Vec<WorkspaceStatus>,
    /// Behind, with no run under way that could catch up.
    pub behind: Vec<WorkspaceStatus>,
    pub drifted: Vec<WorkspaceStatus>,
    /// How many workspaces the caller sees.
    pub workspaces: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WaitingRun {
    pub id: String,
    pub workspace: String,
    pub number: i64,
    pub kind: RunKind,
    #[serde(flatten)]
    pub options: RunOptions,
    pub commit: String,
    pub subject: String,
    pub author: String,
    pub summary: Option<Summary>,
    /// Null for a plan that an older version reviewed.
    pub risk: Option<Risk>,
    /// How many items are unsigned.
    pub unsigned: usize,
    /// Why it is not for the caller.
    pub not_yours: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// How a workspace stands, in brief.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceStatus {
    pub name: String,
    pub repo: String,
    pub dir: String,
    pub branch: String,
    pub labels: Vec<String>,
    pub resources: u64,
    /// Why nothing can run, and the way out.
    pub held: Option<String>,
    /// Of its active freezes, the one that ends last.
    pub frozen: Option<Frozen>,
    /// The newest tracked run is not accepted.
    pub behind: bool,
    /// How many objects its newest review lists as changed outside. An apply of that plan makes it 0.
    pub drifted: usize,
    pub source_error: Option<String>,
    pub latest_run: Option<RunStanding>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Frozen {
    pub until: DateTime<Utc>,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunStanding {
    pub id: String,
    pub number: i64,
    pub status: RunStatus,
    pub updated_at: DateTime<Utc>,
}

impl WorkspaceStatus {
    pub fn is_left_behind(&self) -> bool {
        crate::api::is_left_behind(self.behind, self.latest_run.as_ref().map(|run| run.status))
    }
}

/// A review in a few numbers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Risk {
    /// How many items need a signature.
    pub items: usize,
    /// Lines that put data at stake.
    pub stateful: usize,
    /// The address of the first of them.
    pub first_stateful: Option<String>,
    /// The other lines that destroy or replace an object.
    pub destroyed: usize,
    pub weakened_guards: usize,
    /// Lines that undo an outside change.
    pub reverted: usize,
    /// Objects that changed or vanished outside.
    pub drifted: usize,
}

impl Risk {
    pub fn of(review: &Review) -> Risk {
        let lines = |pick: fn(&Line) -> bool| review.lines.iter().filter(move |line| pick(line));
        Risk {
            items: review.items().len(),
            stateful: lines(Line::puts_data_at_stake).count(),
            first_stateful: lines(Line::puts_data_at_stake).next().map(|line| line.address.clone()),
            destroyed: lines(|line| !line.stateful && matches!(line.action, Action::Delete | Action::Replace)).count(),
            weakened_guards: review.overrides.iter().filter(|change| change.needs_sign_off).count(),
            reverted: lines(reverts_drift).count(),
            drifted: review.drift.len(),
        }
    }

    /// Higher is graver.
    pub fn rank(&self) -> u8 {
        [self.items, self.destroyed + self.weakened_guards, self.stateful]
            .into_iter()
            .zip(1..)
            .filter_map(|(count, rank)| (count > 0).then_some(rank))
            .max()
            .unwrap_or(0)
    }

    /// Such as `2 weakened guards`, the gravest first. Empty for a plan that risks nothing.
    pub fn phrases(&self) -> Vec<String> {
        let data = self.first_stateful.as_ref().map(|address| match self.stateful {
            1 => format!("Loses the data of {address}"),
            several => format!("Loses the data of {address} and {} more", several - 1),
        });
        let others = [
            (self.destroyed, "Destroys", if data.is_some() { "other object" } else { "object" }),
            (self.weakened_guards, "Weakens", "guard"),
            (self.reverted, "Reverts", "outside change"),
        ];
        let others = others.into_iter().filter(|(number, ..)| *number > 0);
        let mut phrases: Vec<_> = data
            .into_iter()
            .chain(others.map(|(number, verb, noun)| format!("{verb} {}", count(number, noun))))
            .collect();
        if phrases.is_empty() && self.items > 0 {
            phrases.push(format!("Has {} to sign", count(self.items, "item")));
        }
        phrases
    }
}

/// The line overwrites an outside change, or makes again what was deleted outside.
pub fn reverts_drift(line: &Line) -> bool {
    line.needs_sign_off && line.causes.iter().any(|cause| matches!(cause, Cause::Drift | Cause::Both))
}
