//! Outputs that a workspace shares with others.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::outputs::{NewShare, Outputs, Share};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::{Output, Page, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Show a workspace's outputs, who reads them, and the block that reads them
    #[command(after_help = example(&["interlock outputs show network"]))]
    Show {
        /// The workspace that has the outputs. `interlock workspace list` shows the names
        workspace: String,
    },
    /// Let another workspace read the outputs, and nothing else of the state
    #[command(after_help = example(&["interlock outputs share network shop --queue-plans"]))]
    Share {
        /// The workspace that has the outputs. `interlock workspace list` shows the names
        workspace: String,
        /// The workspace that may read them
        reader: String,
        /// Plan the reader whenever the outputs change
        #[arg(long)]
        queue_plans: bool,
    },
    /// Stop another workspace from reading the outputs
    #[command(after_help = example(&["interlock outputs unshare network shop"]))]
    Unshare {
        /// The workspace that has the outputs. `interlock workspace list` shows the names
        workspace: String,
        /// The workspace that reads them. `interlock outputs show WORKSPACE` shows the readers
        reader: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let outputs = match self {
            Command::Show { workspace } => api.get(&["workspaces", &workspace, "outputs"]).await?,
            Command::Share { workspace, reader, queue_plans } => {
                let path = ["workspaces", &workspace, "outputs", "readers", &reader];
                api.send(Method::PUT, &path, &NewShare { queue_plans }).await?
            }
            Command::Unshare { workspace, reader } => {
                api.delete(&["workspaces", &workspace, "outputs", "readers", &reader]).await?
            }
        };
        output.show(&outputs, view)
    }
}

fn view(shown: Outputs) -> Page {
    let rows = shown.outputs.iter().map(|output| {
        let on_one_line = |json: &String| json.lines().map(str::trim).collect::<Vec<_>>().join(" ").into();
        [
            output.name.as_str().into(),
            output.json.as_ref().map_or_else(
                || "withheld: it is sensitive, or holds part of a sensitive output, attribute or variable".into(),
                on_one_line,
            ),
        ]
    });
    let mut page = Page::list(["OUTPUT", "VALUE"], rows, "No outputs.");
    page.section(Tone::Strong.of("Read by"), |page| {
        page.columns(shown.readers.iter().map(share));
        match shown.unseen_readers {
            0 if shown.readers.is_empty() => {
                page.step("Nobody. To share them", &["outputs", "share", &shown.workspace, "READER"])
            }
            0 => {}
            unseen => page.line(format!("{} that you do not see", format::count(unseen, "workspace"))),
        }
    });
    if !shown.sources.is_empty() {
        page.section(Tone::Strong.of("Reads"), |page| page.columns(shown.sources.iter().map(share)));
    }
    page.section(Tone::Strong.of("A reader declares"), |page| {
        shown.data_source.lines().for_each(|line| page.line(line))
    });
    page
}

fn share(share: &Share) -> [crate::output::Text; 3] {
    [
        share.workspace.as_str().into(),
        share
            .last_read_at
            .map_or_else(|| "not read yet".to_owned(), |at| format!("last read {}", format::time(at)))
            .into(),
        share.queue_plans.then_some("a change queues a plan").into(),
    ]
}
