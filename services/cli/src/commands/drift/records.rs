//! What has drifted, and what people decided about it.

mod view;

use anyhow::Result;
use clap::{Args, Subcommand};
use interlock_protocol::api::Reason;
use interlock_protocol::api::drift::records::{
    DriftMute, DriftOwner, DriftQuery, DriftRecord, DriftRevert, DriftedKind, HoldQuery, NewDriftHold,
};
use interlock_protocol::client::Method;

use crate::commands::freeze::End;
use crate::commands::one_of;
use crate::commands::run::{self, RunArg};
use crate::example;
use crate::output::{self, Output};
use crate::session::{Api, Session};

#[derive(Subcommand)]
pub enum Command {
    /// List what has drifted, the most urgent first
    #[command(after_help = example(&["interlock drift list", "interlock drift list shop --kind deleted"]))]
    List {
        /// [default: all]
        workspace: Option<String>,
        /// Only drift of this kind
        #[arg(long, value_parser = one_of::<DriftedKind>(&["changed", "deleted", "ignored", "moved", "abandoned"]))]
        kind: Option<DriftedKind>,
        /// Only those that this person owns
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// Include those that are closed
        #[arg(long)]
        all: bool,
        /// Only the first N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show one drifted attribute: its three values, its history, and what can be done
    #[command(after_help = example(&["interlock drift show RECORD"]))]
    Show(RecordArg),
    /// Start an ordinary run that reverts it, to be signed and approved as usual
    #[command(after_help = example(&["interlock drift revert RECORD --reason 'Left over from a test'"]))]
    Revert {
        #[command(flatten)]
        record: RecordArg,
        /// Target its object, and leave the rest of the workspace alone
        #[arg(long)]
        only: bool,
        /// Why, for its history and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Keep a record quiet for a time. This does not protect the change: `drift hold` does
    #[command(after_help = example(&["interlock drift mute RECORD --for 14d --reason 'Goes with the migration'"]))]
    Mute {
        #[command(flatten)]
        record: RecordArg,
        #[command(flatten)]
        end: End,
        /// Why, for its history and the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// End a record's mute early
    #[command(after_help = example(&["interlock drift unmute RECORD"]))]
    Unmute(RecordArg),
    /// Give a record an owner
    #[command(after_help = example(&["interlock drift assign RECORD ann"]))]
    Assign {
        #[command(flatten)]
        record: RecordArg,
        /// The new owner's name. `interlock user list` shows the people
        #[arg(required_unless_present = "nobody")]
        person: Option<String>,
        /// Leave it without an owner
        #[arg(long, conflicts_with = "person")]
        nobody: bool,
    },
    /// Keep an incident fix: block every plan that would revert it. No check need have seen it
    #[command(after_help = example(&[
        "interlock drift hold shop aws_security_group.web --for 3d --reason 'Incident 4711'",
        "interlock drift hold RECORD --until '2030-01-02 08:00' --reason 'Incident 4711'",
    ]))]
    Hold {
        /// A workspace, followed by an address; or a drift record alone
        #[arg(value_name = "WORKSPACE|RECORD")]
        place: String,
        /// One object, every instance of a block, or a module
        address: Option<String>,
        #[command(flatten)]
        end: End,
        /// Why, for those whom it blocks and for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the holds that are in force
    #[command(after_help = example(&["interlock drift holds shop"]))]
    Holds {
        /// [default: all]
        workspace: Option<String>,
        /// Include those that are over
        #[arg(long)]
        all: bool,
        /// Only the newest N [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// End a hold early. A plan that reverts the change still needs its signature
    #[command(after_help = example(&["interlock drift release HOLD --reason 'The fix is merged'"]))]
    Release {
        /// The hold's id. `interlock drift holds` shows them
        hold: String,
        /// Why. Needed unless you placed the hold
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Start a targeted run of those lines of a blocked run that no hold concerns
    #[command(after_help = example(&["interlock drift run-rest RUN"]))]
    RunRest(RunArg),
}

#[derive(Args)]
pub struct RecordArg {
    /// The record's id, or the link to its page
    #[arg(value_name = "RECORD")]
    given: String,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = &Session::open()?.org;
        match self {
            Command::List { workspace, kind, owner, all, limit } => {
                let filter = DriftQuery { workspace, kind, owner, all, limit: None, skip: None };
                let query = |skip, limit| DriftQuery { skip, limit, ..filter.clone() };
                output.show(&api.pages_by_place(&["drift", "records"], "id", limit, query).await?, view::list)
            }
            Command::Show(record) => output.show(&api.get(&["drift", "records", record.id()]).await?, view::details),
            Command::Revert { record, only, reason } => {
                output.show(&api.post(&record.path("revert"), &DriftRevert { only, reason }).await?, run::view::brief)
            }
            Command::Mute { record, end, reason } => {
                let mute = DriftMute { until: end.after(None), reason };
                output.show(&api.send(Method::PUT, &record.path("mute"), &mute).await?, view::standing)
            }
            Command::Unmute(record) => output.show(&api.delete(&record.path("mute")).await?, view::standing),
            Command::Assign { record, person, .. } => {
                let owner = DriftOwner { owner: person };
                output.show(&api.send(Method::PUT, &record.path("owner"), &owner).await?, view::standing)
            }
            Command::Hold { place, address, end, reason } => {
                let (workspace, address) = object(api, place, address).await?;
                let new = NewDriftHold { address, reason, until: end.after(None) };
                output.show(&api.post(&["workspaces", &workspace, "drift", "holds"], &new).await?, view::placed)
            }
            Command::Holds { workspace, all, limit } => {
                let query = |skip, limit| HoldQuery { workspace: workspace.clone(), all, limit, skip };
                output.show(&api.pages_by_place(&["drift", "holds"], "id", limit, query).await?, view::holds)
            }
            Command::Release { hold, reason } => {
                let released = api.post(&["drift", "holds", &hold, "release"], &Reason { reason }).await?;
                output.show(&released, view::released)
            }
            Command::RunRest(run) => output.show(&api.act(&["runs", run.id(), "rest"]).await?, run::view::brief),
        }
    }
}

impl RecordArg {
    pub fn id(&self) -> &str {
        match self.given.rsplit_once("/records/") {
            Some((_, rest)) => rest.split(['/', '?', '#']).next().unwrap_or(rest),
            None => &self.given,
        }
    }

    fn path<'a>(&'a self, last: &'a str) -> [&'a str; 4] {
        ["drift", "records", self.id(), last]
    }
}

/// The workspace and the address to hold.
async fn object(api: &Api, place: String, address: Option<String>) -> Result<(String, String)> {
    if let Some(address) = address {
        return Ok((place, address));
    }
    let record = RecordArg { given: place };
    anyhow::ensure!(
        record.id().starts_with("drift-"),
        "name what to hold after the workspace, such as `interlock drift hold {} aws_security_group.web`",
        record.given
    );
    let record: DriftRecord = output::read(&api.get(&["drift", "records", record.id()]).await?)?;
    Ok((record.workspace, record.address))
}
