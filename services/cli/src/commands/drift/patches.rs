//! Patches that adopt or ignore drift. The patch alone goes to standard output.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::drift::patches::{DriftPatch, FurtherRecords};

use crate::example;
use crate::output::{self, Output, Tone};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Print the patch that writes a live value into the configuration
    #[command(after_help = example(&[
        "interlock drift adopt RECORD | git apply --unidiff-zero",
        "interlock drift adopt --run RUN > adopt.patch",
    ]))]
    Adopt {
        /// Records of one workspace
        #[arg(value_name = "RECORD", required_unless_present = "run", conflicts_with = "run")]
        records: Vec<String>,
        /// Adopt what this run would revert
        #[arg(long)]
        run: Option<String>,
    },
    /// Print the patch that adds an attribute to ignore_changes
    #[command(after_help = example(&["interlock drift ignore RECORD | git apply --unidiff-zero"]))]
    Ignore {
        /// Records of one workspace
        #[arg(value_name = "RECORD", required = true)]
        records: Vec<String>,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let api = Session::open()?.org;
        let for_records = async |remedy: &str, also: Vec<String>| {
            let first = also.first().cloned().unwrap_or_default();
            api.post(&["drift", "records", &first, remedy], &FurtherRecords { also }).await
        };
        let reply = match self {
            Command::Adopt { run: Some(run), .. } => api.act(&["runs", &run, "adopt"]).await?,
            Command::Adopt { records, .. } => for_records("adopt", records).await?,
            Command::Ignore { records } => for_records("ignore", records).await?,
        };
        if output.is_json() {
            return output.json(&reply);
        }
        let DriftPatch { patch, by_hand, notes, .. } = output::read(&reply)?;
        output.exact_text(&patch)?;
        for place in by_hand {
            output::note(
                Tone::Caution.of("By hand: ") + format!("{}. {}", place.title(), place.why.unwrap_or_default()),
            );
        }
        notes.into_iter().for_each(output::note);
        if !patch.is_empty() {
            output::note("Apply it at the top of the repository with `git apply --unidiff-zero`, and merge it.");
        }
        Ok(())
    }
}
