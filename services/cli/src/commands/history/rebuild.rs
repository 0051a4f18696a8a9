//! `state rebuild`: the import blocks, and the check of their plan.

use anyhow::{Result, ensure};
use clap::Args;
use interlock_protocol::api::history::{CheckQuery, CheckedRebuild, RebuildQuery, StateRebuild};
use interlock_protocol::client::Method;

use super::view;
use crate::output::format::{count, shell};
use crate::output::{self, Output, Page, Tone};
use crate::session::Api;

#[derive(Args)]
pub struct Rebuild {
    /// The workspace's name. `interlock workspace list` shows them
    workspace: String,
    /// The version or candidate whose objects to bring back. Without it, the last version that had objects
    #[arg(long, value_name = "ID")]
    version: Option<String>,
    /// Judge the plan of this run, or of the newest. Fails if it creates, destroys or leaves out anything
    #[arg(long, value_name = "RUN")]
    check: Option<Option<String>>,
}

impl Rebuild {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let Rebuild { workspace, version, check } = self;
        if let Some(run) = check {
            let path = ["workspaces", &workspace, "state", "rebuild", "check"];
            let reply = api.query(Method::GET, &path, &CheckQuery { version, run }).await?;
            output.show(&reply, checked)?;
            let gaps = output::read::<CheckedRebuild>(&reply)?.check.gaps.len();
            ensure!(
                gaps == 0,
                "The rebuild has {}. Mend the configuration, and check its plan again",
                count(gaps, "gap")
            );
            return Ok(());
        }
        let path = ["workspaces", &workspace, "state", "rebuild"];
        let reply = api.query(Method::GET, &path, &RebuildQuery { version }).await?;
        if output.is_json() {
            return output.json(&reply);
        }
        let StateRebuild { version, rebuild } = output::read(&reply)?;
        output.log(&rebuild.hcl)?;
        output::note(format!("{} from {}.", count(rebuild.imports.len(), "import block"), view::version(&version)));
        for object in &rebuild.manual {
            output::note(Tone::Caution.of("Needs a person: ") + format!("{}. {}", object.address, object.message));
        }
        output::note("Commit this as a file of the root module. Before its plan is approved, check it:");
        let arguments = ["state", "rebuild", &workspace, "--version", &version.id, "--check"];
        output::note(Tone::Command.of(format!("  interlock {}", shell(&arguments))));
        Ok(())
    }
}

fn checked(checked: CheckedRebuild) -> Page {
    let mut page = Page::saying(if checked.check.passed { Tone::Good } else { Tone::Danger }.of(checked.verdict()));
    page.fields([
        ("Run", checked.run.into()),
        ("Version", view::version(&checked.version).into()),
        ("Imports", count(checked.check.imported, "object").into()),
    ]);
    for gap in checked.check.gaps {
        page.section(Tone::Danger.of(format!("{} ", gap.kind)) + gap.address, |page| page.line(gap.message));
    }
    page.section(Tone::Caution.of("Changed in place, so read their lines in the review"), |page| {
        checked.check.updated.into_iter().for_each(|address| page.line(address));
    });
    page.section(Tone::Caution.of("The run is blocked"), |page| {
        checked.blocked_by.iter().for_each(|message| page.paragraph(Tone::Plain, message));
    });
    page
}
