//! `interlock completions` and `interlock manual`, both made from the commands' own help.

pub mod description;
pub mod overview;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use serde_json::{Value, json};

use crate::Cli;
use crate::output::{Output, Page};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that will read it
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManualArgs {
    /// Where the pages go; created if missing
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn completions(CompletionsArgs { shell }: CompletionsArgs, output: Output) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered(), "interlock", &mut script);
    let script = String::from_utf8(script)?;
    if output.is_json() { output.json(&json!({"script": script})) } else { output.exact_text(&script) }
}

pub fn manual(ManualArgs { directory }: ManualArgs, output: Output) -> Result<()> {
    let place = directory.display();
    std::fs::create_dir_all(&directory)
        .and_then(|()| write_pages(&offered(), &directory))
        .with_context(|| format!("Cannot write to {place}. Give a directory that this user can write"))?;
    let written = |_: Value| Page::saying(format!("Wrote a page for each command to {place}."));
    output.show(&json!({"directory": place.to_string()}), written)
}

/// The commands for people. Completions would also offer the hidden ones, and all of them again below `help`.
fn offered() -> Command {
    let all = Cli::command();
    let mut offered = Command::new("interlock")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .after_help(all.get_after_help().cloned().unwrap_or_default())
        .args(all.get_arguments().cloned())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
        .subcommand_required(true)
        .disable_help_subcommand(true);
    offered.build();
    offered
}

fn write_pages(command: &Command, directory: &Path) -> io::Result<()> {
    let page = Man::new(command.clone().after_help(None::<&'static str>));
    let page = page.date(env!("CARGO_PKG_VERSION")).source("Interlock").manual("Interlock manual");
    let mut text = Vec::new();
    page.render_title(&mut text)?;
    // A flag that is broken by a hyphen can be neither copied nor found.
    text.extend_from_slice(b".nh\n.ad l\n");
    page.render_name_section(&mut text)?;
    synopsis(command).to_writer(&mut text)?;
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    if command.has_subcommands() {
        page.render_subcommands_section(&mut text)?;
    }
    closing_sections(&command.get_after_help().map(ToString::to_string).unwrap_or_default()).to_writer(&mut text)?;
    std::fs::write(directory.join(page.get_filename()), text)?;
    command.get_subcommands().filter(|child| !child.is_hide_set()).try_for_each(|child| write_pages(child, directory))
}

/// The usage as the help has it. The generator's own lists every flag, and none with its value.
fn synopsis(command: &Command) -> Roff {
    let usage = command.clone().render_usage().to_string();
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"]);
    for line in usage.trim_start_matches("Usage:").lines() {
        roff.control("br", []).text([bold(line.trim())]);
    }
    roff
}

/// Left to itself, the generator runs the examples together into one paragraph.
fn closing_sections(after_help: &str) -> Roff {
    let (notes, examples) = ["Example:\n", "Examples:\n"]
        .into_iter()
        .find_map(|heading| after_help.split_once(heading))
        .unwrap_or((after_help, ""));
    let mut roff = Roff::new();
    for (heading, text, between) in [("NOTES", notes, "PP"), ("EXAMPLES", examples, "nf")] {
        if !text.trim().is_empty() {
            roff.control("SH", [heading]);
        }
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            roff.control(between, []).text([roman(line)]);
        }
    }
    roff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_synopsis_gives_each_flag_its_value() {
        let all = offered();
        let approve = all.find_subcommand("run").unwrap().find_subcommand("approve").unwrap();
        let text = synopsis(approve).to_roff().replace("\\-", "-");
        assert!(text.contains("interlock run approve [OPTIONS] --digest <DIGEST> <RUN>"), "{text}");
    }
}
