//! The hidden `interlock describe`: every command and argument as JSON. The references in `docs/reference` and the
//! record of what may never be renamed are made from it.

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Command, CommandFactory, Subcommand};
use serde_json::{Value, json};

use crate::Cli;
use crate::commands::ClientCommand;

/// A list in the order of the help, with each group before its commands.
pub fn commands() -> Value {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut described = Vec::new();
    describe(&mut root, &[], &mut described);
    described.into()
}

fn describe(command: &mut Command, words: &[&str], described: &mut Vec<Value>) {
    let usage = command.render_usage().to_string();
    let is_own = |arg: &&Arg| {
        let is_built_in = matches!(arg.get_action(), ArgAction::Help | ArgAction::Version);
        !is_built_in && !arg.is_hide_set() && (words.is_empty() || !arg.is_global_set())
    };
    described.push(json!({
        "name": words.join(" "),
        "about": command.get_about().map(ToString::to_string),
        "usage": usage.trim_start_matches("Usage: ").lines().next(),
        "after_help": command.get_after_help().map(ToString::to_string),
        "is_group": command.is_subcommand_required_set(),
        "is_client": words.first().is_some_and(|word| ClientCommand::has_subcommand(word)),
        "needs": needs(command),
        "arguments": command.get_arguments().filter(is_own).map(argument).collect::<Vec<_>>(),
    }));
    for child in command.get_subcommands_mut().filter(|child| !child.is_hide_set()) {
        let name = child.get_name().to_owned();
        describe(child, &[words, &[name.as_str()]].concat(), described);
    }
}

/// How many arguments must be given. Unlike `required`, this also counts each choice of one among several.
fn needs(command: &Command) -> usize {
    let refusal = command.clone().try_get_matches_from([command.get_name()]).err();
    match refusal.as_ref().and_then(|refusal| refusal.get(ContextKind::InvalidArg)) {
        Some(ContextValue::Strings(missing)) => missing.len(),
        _ => 0,
    }
}

fn argument(arg: &Arg) -> Value {
    let takes_value = arg.get_action().takes_values();
    let choices = arg.get_possible_values().into_iter().filter(|choice| !choice.is_hide_set());
    let choices =
        choices.map(|choice| json!({"name": choice.get_name(), "help": choice.get_help().map(ToString::to_string)}));
    json!({
        "long": arg.get_long(),
        "short": arg.get_short(),
        "position": arg.get_index(),
        "value": arg.get_value_names().and_then(|names| names.first()).filter(|_| takes_value).map(|name| name.as_str()),
        "needs_value": arg.get_num_args().is_some_and(|range| range.min_values() > 0),
        "help": arg.get_long_help().or(arg.get_help()).map(ToString::to_string),
        "variable": arg.get_env().map(|name| name.to_string_lossy()),
        "default": arg.get_default_values().first().filter(|_| takes_value).map(|value| value.to_string_lossy()),
        "choices": choices.collect::<Vec<_>>(),
        "required": arg.is_required_set(),
        "repeats": matches!(arg.get_action(), ArgAction::Append),
    })
}
