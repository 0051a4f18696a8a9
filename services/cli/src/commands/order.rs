//! Workspaces that come after others.

use anyhow::Result;
use clap::Subcommand;
use interlock_protocol::api::Reason;
use interlock_protocol::api::order::{SetOrder, WorkspaceOrder};
use interlock_protocol::client::Method;

use super::run::{RunArg, view};
use crate::example;
use crate::output::{Output, Page, Tone};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Let a workspace plan a commit only after others have accepted it
    #[command(subcommand)]
    Order(OrderCommand),
}

#[derive(Subcommand)]
pub enum OrderCommand {
    /// Show which workspaces a workspace comes after, and which come after it
    #[command(after_help = example(&["interlock order show shop"]))]
    Show {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Set which workspaces a workspace comes after, in place of the present ones
    #[command(after_help = example(&["interlock order set shop --after network --after database"]))]
    Set {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// A workspace that goes first. Repeats
        #[arg(long, value_name = "WORKSPACE", required = true, value_delimiter = ',')]
        after: Vec<String>,
    },
    /// Let a workspace come after none
    #[command(after_help = example(&["interlock order clear shop"]))]
    Clear {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Let one waiting run plan now. Its plan is signed and approved as usual
    #[command(after_help = example(&["interlock order skip RUN --reason 'The fix does not need the new subnet'"]))]
    Skip {
        #[command(flatten)]
        run: RunArg,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Order(command), api) = (self, Session::open()?.org);
        let set = async |workspace: String, after| {
            api.send(Method::PUT, &["workspaces", &workspace, "order"], &SetOrder { after }).await
        };
        let order = match command {
            OrderCommand::Show { workspace } => api.get(&["workspaces", &workspace, "order"]).await?,
            OrderCommand::Set { workspace, after } => set(workspace, after).await?,
            OrderCommand::Clear { workspace } => set(workspace, Vec::new()).await?,
            OrderCommand::Skip { run, reason } => {
                let skipped = api.post(&["runs", run.id(), "skip-order"], &Reason { reason }).await?;
                return output.show(&skipped, view::brief);
            }
        };
        output.show(&order, describe)
    }
}

fn describe(order: WorkspaceOrder) -> Page {
    let after = if order.after.is_empty() { "no other workspace".to_owned() } else { order.after.join(", ") };
    let mut page = Page::saying(Tone::Strong.of(order.workspace) + format!(" comes after {after}."));
    page.fields([
        ("Through those, also after", order.after_indirectly.join(", ").into()),
        ("Before", order.before.join(", ").into()),
    ]);
    page
}
