//! `interlock discover`: from a checkout to the declarative file, without a server.
//!
//! `checkout` reads the disk, and all that follows is pure. `roots` picks the directories. `projects` makes candidates
//! of those that Atlantis knows, and `environments` of the others. `custody`, `engines`, `naming` and `order` complete
//! them, and each records as a gap what it cannot carry over.

mod candidate;
mod checkout;
mod custody;
mod engines;
mod environments;
mod gaps;
mod naming;
mod order;
mod projects;
mod proposal;
mod roots;
#[cfg(test)]
mod tests;
mod view;
mod workflow;

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use interlock_config::Engine;
use interlock_protocol::api::declared::{self, FILE_NAME, Mistake};
use interlock_rules::names::{FormError, check_name};
use serde::Serialize;

use self::checkout::Checkout;
use self::proposal::{Options, Proposal};
use crate::output::{self, Output, Tone};
use crate::{UsageError, commands, input};

#[derive(Args)]
pub struct DiscoverArgs {
    /// A checkout, or the part of one to look in
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The name under which the repository is connected [default: the end of its origin's address]
    #[arg(long, value_name = "NAME", value_parser = name)]
    repo: Option<String>,
    /// The engine of the roots that show no sign of one
    #[arg(long, value_parser = commands::engines())]
    engine: Option<Engine>,
    /// Begin each workspace's name with this, to keep those of several repositories apart
    #[arg(long, value_name = "TEXT", value_parser = name)]
    prefix: Option<String>,
    /// Also list the roots that declare no backend and show no state. Each begins with an empty state
    #[arg(long)]
    include_without_backend: bool,
    /// Where to write, or - for standard output [default: interlock.yaml in DIR]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace a file that holds something else, and lose its edits
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Created,
    Replaced,
    Unchanged,
    /// No root can become a workspace yet.
    NotWritten,
}

pub fn run(args: DiscoverArgs, output: Output) -> Result<()> {
    let file = args.output.unwrap_or_else(|| args.dir.join(FILE_NAME));
    let file = file.strip_prefix(".").unwrap_or(&file);
    ensure!(!(file == "-" && output.is_json()), UsageError("Give either --json or --output -.".into()));
    let checkout = Checkout::read(&args.dir).with_context(|| format!("Cannot read {}", args.dir.display()))?;
    let options = Options {
        repo: args.repo.unwrap_or_else(|| naming::valid(&checkout.name)),
        within: checkout.within,
        engine: args.engine,
        prefix: args.prefix,
        include_without_backend: args.include_without_backend,
    };
    let proposal = Proposal::of(&checkout.tree, &options)?;
    ensure!(
        !(proposal.workspaces.is_empty() && proposal.gaps.is_empty() && proposal.skipped.is_empty()),
        "{} holds no .tf or .tofu file that git would commit. Name a checkout of your infrastructure's repository.",
        args.dir.display()
    );
    let yaml = view::file(&proposal);
    if file == "-" {
        output.exact_text(&yaml)?;
    } else {
        let outcome = if proposal.workspaces.is_empty() { Outcome::NotWritten } else { save(file, &yaml, args.force)? };
        let file = file.to_string_lossy();
        if output.is_json() {
            output.json(&view::json(&proposal, &file, outcome))?;
        } else {
            output.page(&view::page(&proposal, &file, outcome))?;
        }
    }
    if !proposal.workspaces.is_empty() {
        for Mistake { line, message } in declared::read(&yaml).mistakes {
            output::note(
                Tone::Caution.of("note: ") + format!("Mend line {line} of the file before you sync it. {message}"),
            );
        }
    }
    Ok(())
}

fn save(file: &Path, yaml: &str, may_replace: bool) -> Result<Outcome> {
    ensure!(!file.exists() || file.is_file(), "{} is not a regular file. Name another with --output.", file.display());
    let exists = file.symlink_metadata().is_ok();
    if exists && input::text_file(file).is_ok_and(|present| present == yaml) {
        return Ok(Outcome::Unchanged);
    }
    ensure!(
        !exists || may_replace,
        "{0} differs from what was found, so it is left as it is. See what differs with `--output - | diff {0} -`, or \
         replace it with --force.",
        file.display()
    );
    let write = || -> std::io::Result<()> {
        let directory = file.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        let mut whole = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(directory)?;
        whole.write_all(yaml.as_bytes())?;
        whole.persist(file).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("Cannot write {}. Name another place with --output", file.display()))?;
    Ok(if exists { Outcome::Replaced } else { Outcome::Created })
}

fn name(text: &str) -> Result<String, FormError> {
    check_name(text).map(|()| text.to_owned())
}
