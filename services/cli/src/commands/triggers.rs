//! Which workspaces a push concerns.

use anyhow::Result;
use clap::{ArgGroup, Subcommand};
use interlock_protocol::api::triggers::{Cause, Concern, Patterns, Triggers};
use interlock_protocol::client::Method;

use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// Show the paths whose change plans a workspace, and why
    #[command(after_help = example(&["interlock triggers show shop"]))]
    Show {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Replace a workspace's patterns, which count from the top of the repository
    #[command(group = ArgGroup::new("patterns").required(true).multiple(true), after_help = example(&[
        "interlock triggers set shop --path 'scripts/**' --ignore '**/*.png'",
        "interlock triggers set shop --always",
    ]))]
    Set {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Plan when these change too
        #[arg(long = "path", value_name = "PATTERN", group = "patterns")]
        paths: Vec<String>,
        /// Do not plan for these, unless they are configuration or it reads them
        #[arg(long, value_name = "PATTERN", group = "patterns")]
        ignore: Vec<String>,
        /// Plan every move of the branch
        #[arg(long, group = "patterns")]
        always: bool,
    },
    /// Remove a workspace's patterns, so that its configuration alone decides
    #[command(after_help = example(&["interlock triggers clear shop"]))]
    Clear {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        let (workspace, patterns) = match self {
            Command::Show { workspace } => (workspace, None),
            Command::Set { workspace, paths, ignore, always } => (workspace, Some(Patterns { paths, ignore, always })),
            Command::Clear { workspace } => (workspace, Some(Patterns::default())),
        };
        let path = ["workspaces", &workspace, "triggers"];
        let triggers = match patterns {
            Some(patterns) => api.send(Method::PUT, &path, &patterns).await?,
            None => api.get(&path).await?,
        };
        output.show(&triggers, view)
    }
}

/// The lines of a run's page that say why its commit was planned.
pub(super) fn cause(page: &mut Page, cause: Option<&Cause>) {
    let Some(cause) = cause else { return };
    page.columns(cause.files.iter().map(row));
    if cause.more_files > 0 {
        page.line(format!("and {} more", cause.more_files));
    }
}

fn view(shown: Triggers) -> Page {
    let plans_for = match (shown.patterns.always, shown.doubts.is_empty()) {
        (true, _) => "every move of its branch",
        (false, false) => "a change of any file that it does not ignore",
        (false, true) => "a change of what it watches",
    };
    let mut page = Page::saying(Tone::Strong.of(format!("{} plans for {plans_for}.", shown.workspace)));
    page.fields([
        ("Branch at", shown.commit.as_deref().map(format::commit).into()),
        ("Last run of", shown.planned_commit.as_deref().map(format::commit).into()),
        ("Ignores", shown.patterns.ignore.join(", ").into()),
    ]);
    page.section(Tone::Caution.of("In doubt, because"), |page| {
        shown.doubts.iter().for_each(|doubt| page.line(doubt.as_str()))
    });
    page.section(Tone::Strong.of("Watches"), |page| page.columns(shown.watched.iter().map(row)));
    page.section(Tone::Caution.of("Changed since that run, and ignored"), |page| {
        shown.ignored.iter().for_each(|path| page.line(path.as_str()))
    });
    page
}

fn row(concern: &Concern) -> [Text; 2] {
    [concern.path.as_str().into(), Tone::Faint.of(concern.why())]
}
