//! Break-glass: acting alone in an emergency, and reviewing that afterwards.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::{
    AllQuery, Approve, BreakGlass, BreakGlassReview, BreakGlassStatus, Grant, NewGrant, Reason, RunDetail,
};

use super::{done, request};
use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

const REASON_CHARS: usize = 60;

#[derive(Subcommand)]
pub enum Command {
    /// Act alone in one workspace for an hour. Someone else reviews it afterwards
    #[command(after_help = example(&["interlock break-glass open shop --reason 'Checkout is down, nobody answers'"]))]
    Open {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Why, for the reviewer and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Let a run that was approved earlier pass a freeze, while your break-glass is open
    #[command(after_help = example(&["interlock break-glass pass-freeze RUN --digest DIGEST"]))]
    PassFreeze {
        /// The run's id. `interlock run list WORKSPACE` shows them
        run: String,
        /// The digest of the plan that you reviewed
        #[arg(long)]
        digest: String,
    },
    /// Close it before its hour is over. Closing another's also voids what they signed with it and did not apply
    #[command(after_help = example(&["interlock break-glass close ID"]))]
    Close {
        /// The id of the break-glass. `interlock break-glass list` shows them
        id: String,
    },
    /// List those that are open or that nobody has reviewed
    #[command(after_help = example(&["interlock break-glass list"]))]
    List {
        /// Include those that are reviewed
        #[arg(long)]
        all: bool,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show what was done with it
    #[command(after_help = example(&["interlock break-glass show ID"]))]
    Show {
        /// The id of the break-glass. `interlock break-glass list` shows them
        id: String,
    },
    /// Record that you have looked at what another person did with it
    #[command(after_help = example(&["interlock break-glass review ID --note 'Justified, see the incident report'"]))]
    Review {
        /// The id of the break-glass. `interlock break-glass list` shows them
        id: String,
        /// What you found, for the audit log
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Let an approver open break-glass. This takes a second person
    #[command(after_help = example(&["interlock break-glass grant ann --workspace shop --reason 'On call'"]))]
    Grant {
        /// The person's name. `interlock user list` shows them
        person: String,
        /// Only in this workspace [default: wherever they approve]
        #[arg(long)]
        workspace: Option<String>,
        /// Why, for the second person and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// List who may open break-glass
    #[command(after_help = example(&["interlock break-glass grants"]))]
    Grants,
    /// Take a grant away, and close what was opened with it
    #[command(after_help = example(&["interlock break-glass revoke GRANT"]))]
    Revoke {
        /// The grant's id. `interlock break-glass grants` shows them
        grant: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Open { workspace, reason } => {
                let reason = Reason { reason: Some(reason) };
                output.show(&api.post(&["workspaces", &workspace, "break-glass"], &reason).await?, details)
            }
            Command::PassFreeze { run, digest } => {
                output.show(&api.post(&["runs", &run, "pass-freeze"], &Approve { digest }).await?, passed)
            }
            Command::Close { id } => output.show(&api.act(&["break-glass", &id, "close"]).await?, details),
            Command::List { all, limit } => {
                let query = |skip, limit| AllQuery { all, limit, skip };
                output.show(&api.pages_by_place(&["break-glass"], "id", limit, query).await?, list)
            }
            Command::Show { id } => output.show(&api.get(&["break-glass", &id]).await?, details),
            Command::Review { id, note } => {
                output.show(&api.post(&["break-glass", &id, "review"], &BreakGlassReview { note }).await?, details)
            }
            Command::Grant { person, workspace, reason } => {
                let new = NewGrant { person, workspace, reason };
                output.show(&api.post(&["break-glass-grants"], &new).await?, request::changed)
            }
            Command::Grants => output.show(&api.get(&["break-glass-grants"]).await?, grants),
            Command::Revoke { grant } => output.show(&api.delete(&["break-glass-grants", &grant]).await?, done),
        }
    }
}

fn details(glass: BreakGlass) -> Page {
    let headline = format!("Break-glass of {} in {}: ", glass.person, glass.workspace);
    let mut page = Page::saying(Tone::Strong.of(headline) + status(glass.status));
    let by = |name: &Option<String>| name.as_ref().map(|name| format!(" by {name}"));
    let end = if glass.status == BreakGlassStatus::Open { "Open until" } else { "Closed" };
    page.fields([
        ("ID", glass.id.as_str().into()),
        ("Reason", glass.reason.as_str().into()),
        ("Opened", format::time(glass.opened_at).into()),
        (end, Text::from(format::time(glass.until)) + by(&glass.closed_by)),
        ("Reviewed", glass.reviewed_at.map(|at| Text::from(format::time(at)) + by(&glass.reviewed_by)).into()),
        ("Note", glass.review_note.as_deref().into()),
    ]);
    page.section(Tone::Strong.of("What was done with it"), |page| {
        page.columns(glass.uses.iter().map(|act| {
            [
                format::time(act.at).into(),
                act.run.as_deref().or(act.request.as_deref()).into(),
                act.what.as_str().into(),
            ]
        }));
    });
    if glass.may_close {
        page.step("To close it:", &["break-glass", "close", &glass.id]);
    }
    if glass.cannot_review.is_none() {
        page.step("To record your review:", &["break-glass", "review", &glass.id, "--note", ""]);
    }
    page
}

fn passed(RunDetail { run, .. }: RunDetail) -> Page {
    let mut page = Page::saying(format!("Run {} of {} passes the freeze.", run.id, run.workspace));
    page.step("To follow its apply:", &["run", "watch", &run.id]);
    page
}

fn list(openings: Vec<BreakGlass>) -> Page {
    let rows = openings.into_iter().map(|glass| {
        let (opened, reason) = (format::time(glass.opened_at), format::shorten(&glass.reason, REASON_CHARS));
        [
            glass.id.into(),
            status(glass.status),
            glass.workspace.into(),
            glass.person.into(),
            opened.into(),
            reason.into(),
        ]
    });
    let when_empty = "No break-glass is open or waits for a review.";
    Page::list(["ID", "STATUS", "WORKSPACE", "BY", "OPENED", "REASON"], rows, when_empty)
}

fn grants(grants: Vec<Grant>) -> Page {
    let rows = grants.into_iter().map(|grant| {
        let place = grant.workspace.unwrap_or_else(|| "wherever they approve".to_owned());
        [
            grant.id.into(),
            grant.person.into(),
            place.into(),
            format::time(grant.created_at).into(),
            grant.granted_by.into(),
        ]
    });
    let when_empty = "Nobody can open break-glass. `interlock break-glass grant PERSON` asks for that.";
    Page::list(["ID", "PERSON", "WORKSPACE", "GRANTED", "CONFIRMED BY"], rows, when_empty)
}

fn status(status: BreakGlassStatus) -> Text {
    let tone = match status {
        BreakGlassStatus::Open => Tone::Danger,
        BreakGlassStatus::Unreviewed => Tone::Caution,
        BreakGlassStatus::Reviewed => Tone::Good,
    };
    tone.of(status.to_string())
}
