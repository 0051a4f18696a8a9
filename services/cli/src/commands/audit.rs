//! The audit log.

mod export;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::{AuditEvent, AuditKey, AuditQuery, DestroyedQuery, Destruction};
use serde_json::Value;

use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Session;

const TELLING_DETAILS: [&str; 12] = [
    "name",
    "key",
    "role",
    "after",
    "summary",
    "override",
    "item_kind",
    "trigger",
    "verdict",
    "serial",
    "reason",
    "message",
];

#[derive(Subcommand)]
pub enum Command {
    /// Name the commit, author, signers and reason behind everything destroyed that matches
    #[command(after_help = example(&["interlock audit who-destroyed '*orders*'"]))]
    WhoDestroyed {
        /// Matches whole addresses, types and real identifiers, with * and ?
        pattern: String,
    },
    /// List events, newest first
    #[command(after_help = example(&["interlock audit search '*orders*'", "interlock audit search --kind run --actor ann"]))]
    Search(SearchArgs),
    /// Print every event as JSON Lines, oldest first, sealed by a signed checkpoint
    #[command(after_help = example(&["interlock audit export > audit.jsonl"]))]
    Export,
    /// Print the public key that checks this organization's exports. Keep a copy away from the server
    #[command(after_help = example(&["interlock audit key > audit.key"]))]
    Key,
    /// Check that no event of an export was edited, removed or reordered. Needs no server
    #[command(after_help = example(&["interlock audit verify audit.jsonl --key \"$(cat audit.key)\""]))]
    Verify {
        /// The export, or - for standard input
        file: PathBuf,
        /// The word that `interlock audit key` printed
        #[arg(long)]
        key: String,
    },
}

#[derive(Args)]
pub struct SearchArgs {
    /// Matches whole addresses, types and real identifiers, with * and ?
    pattern: Option<String>,
    /// Only events of this workspace
    #[arg(long)]
    workspace: Option<String>,
    /// Only events of this run
    #[arg(long)]
    run: Option<String>,
    /// Only events of this kind, such as run.signed, or of this family, such as run
    #[arg(long)]
    kind: Option<String>,
    /// Only what this person or token did
    #[arg(long)]
    actor: Option<String>,
    /// Only the newest N [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = || Session::open().map(|session| session.org);
        match self {
            Command::WhoDestroyed { pattern } => {
                let query = |before, limit| DestroyedQuery { pattern: pattern.clone(), before, limit };
                let found = api()?.pages(&["audit", "who-destroyed"], "seq", None, query).await?;
                output.show(&found, |found| destructions(found, &pattern))
            }
            Command::Search(SearchArgs { pattern, workspace, run, kind, actor, limit }) => {
                let filter = AuditQuery { pattern, workspace, run, kind, actor, before: None, limit: None };
                let query = |before, limit| AuditQuery { before, limit, ..filter.clone() };
                output.show(&api()?.pages(&["audit", "events"], "seq", limit, query).await?, events)
            }
            Command::Export => export::print(&api()?, output).await,
            Command::Key => output.show(&api()?.get(&["audit", "key"]).await?, |key: AuditKey| Page::saying(key.key)),
            Command::Verify { file, key } => export::verify(&file, &key, output),
        }
    }
}

fn destructions(found: Vec<Destruction>, pattern: &str) -> Page {
    let mut page = Page::default();
    if found.is_empty() {
        page.line(format!("Interlock has destroyed nothing that matches {pattern}."));
        if !pattern.contains('*') {
            let wider = format!("*{pattern}*");
            page.step("A pattern matches a whole name. To match a part:", &["audit", "who-destroyed", &wider]);
        }
    }
    for destruction in found {
        page.gap();
        describe_destruction(&mut page, destruction);
    }
    page
}

fn describe_destruction(page: &mut Page, found: Destruction) {
    let how = if found.action == "replace" { "destroyed and replaced" } else { "destroyed" };
    let others: Vec<String> = found.authors.into_iter().filter(|author| *author != found.author).collect();
    page.line(Tone::Danger.of(&found.address) + format!(" was {how} at {}", format::time(found.at)));
    page.fields([
        ("Identifier", found.real_id.into()),
        ("ARN", found.arn.into()),
        ("Workspace", found.workspace.into()),
        ("Run", found.run.into()),
        ("Commit", format!("{} {}", format::commit(&found.commit), found.subject).into()),
        ("Author", found.author.into()),
        ("Other authors", others.join(", ").into()),
        ("Asked for by", found.asked_by.into()),
        ("Signed by", found.signed_by.join(", ").into()),
        ("Reason", found.reason.into()),
        ("Approved by", found.approved_by.into()),
    ]);
}

fn events(events: Vec<AuditEvent>) -> Page {
    let rows = events.into_iter().map(|event| {
        let tone = match event.kind.as_str() {
            "resource.destroyed" | "resource.forgotten" => Tone::Danger,
            "guard.changed" | "state.replaced" | "state.force_unlocked" => Tone::Caution,
            _ => Tone::Plain,
        };
        let about = about(&event);
        let at = format::time(event.at);
        [
            event.seq.to_string().into(),
            at.into(),
            tone.of(event.kind),
            event.actor.into(),
            event.workspace.into(),
            about,
        ]
    });
    Page::list(["SEQ", "AT", "KIND", "ACTOR", "WORKSPACE", "ABOUT"], rows, "No event matches.")
}

/// What the event concerns, in a line. `--json` has all of its details.
fn about(event: &AuditEvent) -> Text {
    let details = TELLING_DETAILS.into_iter().filter_map(|key| match event.details.get(key)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(format!("{key} {number}")),
        _ => None,
    });
    let parts: Vec<String> = event.address.clone().into_iter().chain(details).collect();
    format::shorten(&parts.join(", "), 90).into()
}
