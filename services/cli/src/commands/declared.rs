//! The declarative file of workspaces.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use interlock_config::to_utf8;
use interlock_protocol::api::SettingChange;
use interlock_protocol::api::declared::{
    ExportedFile, FILE_NAME, MAX_FILE_BYTES, MakeSync, PlanSync, SyncAction, SyncChange, SyncPlan, SyncRoute,
};

use crate::output::{self, Output, Page, Tone, format};
use crate::session::Session;
use crate::{example, input};

const UNDECLARED_SHOWN: usize = 20;

#[derive(Subcommand)]
pub enum Command {
    /// Show the changes to workspaces that a declarative file asks for, and make them
    #[command(after_help = example(&[
        "interlock sync",
        "interlock sync infra/interlock.yaml --dry-run",
        "interlock sync --yes --json",
        "interlock sync --export",
    ]))]
    Sync {
        /// The file, or - for standard input
        #[arg(default_value = FILE_NAME, conflicts_with = "export")]
        file: PathBuf,
        #[command(flatten)]
        mode: Mode,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Mode {
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Make them only if they are those of the dry run that gave this digest
    #[arg(long)]
    digest: Option<String>,
    /// Only show the changes
    #[arg(long)]
    dry_run: bool,
    /// Like --dry-run, but a viewer may, and directories need not be merged yet
    #[arg(long)]
    check: bool,
    /// Print the present workspaces as such a file
    #[arg(long)]
    export: bool,
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Sync { file: path, mode }, api) = (self, Session::open()?.org);
        if mode.export {
            let reply = api.get(&["sync", "file"]).await?;
            let exported: ExportedFile = output::read(&reply)?;
            return if output.is_json() { output.json(&reply) } else { output.exact_text(&exported.file) };
        }
        let file = text_of(&path)?;
        let reply = api.post(&["sync", "plan"], &PlanSync { file: file.clone(), check: mode.check }).await?;
        let plan: SyncPlan = output::read(&reply)?;
        if !plan.mistakes.is_empty() {
            if output.is_json() {
                output.json(&reply)?;
            }
            let lines = plan.mistakes.iter().map(|one| format!("\n{}:{}: {}", path.display(), one.line, one.message));
            bail!("The file cannot be synced, so nothing was changed.{}", lines.collect::<String>());
        }
        let Some(digest) = plan.digest.clone().filter(|_| !mode.dry_run) else {
            return output.show(&reply, |plan| shown(&plan, mode.dry_run));
        };
        let asks = !mode.yes && mode.digest.is_none();
        if !output.is_json() {
            output.page(&shown(&plan, false))?;
        } else if asks {
            shown(&plan, false).render(false).lines().for_each(output::note);
        }
        if asks {
            confirm(&path)?;
        }
        let made = api.post(&["sync"], &MakeSync { file, digest: mode.digest.unwrap_or(digest) }).await?;
        output.show(&made, outcome)
    }
}

fn text_of(path: &Path) -> Result<String> {
    // UTF-16 takes two bytes for what the limit counts as one.
    let bytes = input::file_within(path, 2 * MAX_FILE_BYTES).with_context(|| {
        format!(
            "Name a file, or write one with `interlock discover` or `interlock sync --export`. Cannot read {}",
            path.display()
        )
    })?;
    let bytes =
        bytes.with_context(|| format!("{} exceeds {} MiB. Split it up.", path.display(), MAX_FILE_BYTES >> 20))?;
    let text = to_utf8(&bytes).with_context(|| format!("{} is not a text file", path.display()))?;
    // The server names the line of a value that this spoils.
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn confirm(path: &Path) -> Result<()> {
    ensure!(input::is_terminal() && path != "-", "Nothing was changed. To make these changes, add --yes.");
    output::prompt("Make these changes? Type yes:");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).context("Cannot read the terminal")?;
    ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "Nothing was changed.");
    Ok(())
}

fn shown(plan: &SyncPlan, with_digest: bool) -> Page {
    let mut page = Page::default();
    for change in &plan.changes {
        describe(&mut page, change);
    }
    if !plan.undeclared.is_empty() {
        let names = plan.undeclared.iter().take(UNDECLARED_SHOWN).map(String::as_str);
        let rest = (plan.undeclared.len() > UNDECLARED_SHOWN).then_some("…");
        let heading = format!("Not in the file, and left as they are: {}", plan.undeclared.len());
        page.section(Tone::Strong.of(heading), |page| {
            page.paragraph(Tone::Plain, &Vec::from_iter(names.chain(rest)).join(", "));
        });
    }
    page.gap();
    page.line(Tone::Strong.of(plan.summary()));
    if let Some(digest) = plan.digest.as_ref().filter(|_| with_digest) {
        page.line(format!("To make exactly these changes, sync with --digest {digest}"));
    }
    page
}

fn describe(page: &mut Page, change: &SyncChange) {
    let tone = if change.route == SyncRoute::AtOnce { Tone::Strong } else { Tone::Caution };
    let request = change.request.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
    let value = |text: &str| if text.is_empty() { "none".to_owned() } else { text.to_owned() };
    let row = |one: &SettingChange| {
        let from = (change.action != SyncAction::Create).then(|| format!("{} -> ", value(&one.from)));
        let values = Tone::Plain.of(from.unwrap_or_default() + &value(&one.to));
        [Tone::Faint.of(&one.setting), if one.weakens { values + Tone::Caution.of("  weakens a gate") } else { values }]
    };
    page.section(tone.of(format!("{}: {}{request}", change.workspace, change.in_words())), |page| {
        page.columns(change.settings.iter().map(row));
        change.notes.iter().for_each(|note| page.paragraph(Tone::Plain, note));
    });
}

fn outcome(made: SyncPlan) -> Page {
    let mut page = Page::saying(Tone::Good.of(format!("Done: {}", made.summary())));
    let open = made.changes.iter().filter(|change| change.action != SyncAction::Withdraw);
    let open: Vec<_> = open.filter_map(|change| Some((&change.workspace, change.request.as_ref()?))).collect();
    if !open.is_empty() {
        page.notice(Tone::Caution.of("These wait until another approver confirms them. Ask one to run:"));
    }
    for (workspace, id) in open {
        page.notice(Tone::Command.of(format!("  interlock request approve {}  # {workspace}", format::shell(&[id]))));
    }
    page
}
