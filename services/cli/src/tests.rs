//! The command line as a whole: its help and its conventions.

mod manual;

use clap::{CommandFactory, Parser};

use crate::Cli;

/// Every command that does something, with its full name.
fn leaves(command: &clap::Command, name: &str) -> Vec<(String, clap::Command)> {
    let own = (!command.is_subcommand_required_set()).then(|| (name.to_owned(), command.clone()));
    let visible = command.get_subcommands().filter(|child| !child.is_hide_set());
    own.into_iter().chain(visible.flat_map(|child| leaves(child, &format!("{name} {}", child.get_name())))).collect()
}

/// Parses the `interlock` command within a line of shell.
pub fn parse(line: &str) -> Result<Cli, clap::Error> {
    let words = shlex::split(line).unwrap().into_iter().skip_while(|word| word != "interlock");
    Cli::try_parse_from(words.take_while(|word| !["|", "<", ">"].contains(&word.as_str())))
}

#[test]
fn every_command_has_examples_that_parse() {
    Cli::command().debug_assert();
    for (name, command) in leaves(&Cli::command(), "interlock") {
        let help = command.get_after_help().unwrap_or_else(|| panic!("{name} has no example")).to_string();
        let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("  ") && line.contains(&name)).collect();
        assert!(!examples.is_empty(), "{name} has no example of itself");
        for example in examples {
            assert_eq!(parse(example).err().map(|error| error.to_string()), None, "{example}");
        }
    }
}

#[test]
fn every_argument_has_help() {
    let mut bare = Vec::new();
    for (name, command) in leaves(&Cli::command(), "interlock") {
        let lacking = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_help().is_none());
        bare.extend(lacking.map(|arg| format!("{name}: {}", arg.get_id())));
    }
    assert!(bare.is_empty(), "These arguments need a doc comment: {bare:#?}");
}

#[test]
fn json_goes_anywhere() {
    for line in ["interlock --json run list web", "interlock run --json list web", "interlock run list web --json"] {
        assert!(parse(line).unwrap().json, "{line}");
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    for line in [
        "interlock",
        "interlock run approve r1",
        "interlock run sign-off r1 --digest d",
        "interlock run start web --destroy --refresh-only",
        "interlock state force-unlock web",
        "interlock user invite ann --email ann@example.com --role boss",
        "interlock workspace update web",
        "interlock workspace create web --repo infra --plan-ttl soon",
        "interlock login --password-stdin",
        "interlock repo update infra",
        "interlock repo add infra URL --token-stdin --ssh-passphrase-stdin",
    ] {
        assert_eq!(parse(line).err().map(|error| error.exit_code()), Some(2), "{line}");
    }
}
