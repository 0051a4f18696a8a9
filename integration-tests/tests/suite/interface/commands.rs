//! Reading what `interlock describe` prints.

use interlock_integration_tests::Json;
use serde_json::Value;

use super::facts::{Facts, REQUIRED};

/// An argument without a flag is known by its place, so its name in the help may change.
pub fn facts(commands: &[Value]) -> Facts {
    let mut facts = Facts::default();
    for command in commands {
        let name = Some(command["name"].text()).filter(|name| !name.is_empty()).unwrap_or("interlock");
        // A command that becomes a group, or needs one more argument, breaks a script even if no flag has changed.
        let needs: String = (1..=command["needs"].as_u64().unwrap()).map(|nth| format!(", needs {nth}")).collect();
        facts.add(name, &if command["is_group"] == true { String::new() } else { format!("command{needs}") });
        for argument in command["arguments"].list() {
            let flag = match argument["long"].as_str() {
                Some(long) => format!("{name} --{long}"),
                None => format!("{name} <{}>", argument["position"]),
            };
            let kind = match (argument["value"].is_null(), argument["needs_value"] == true) {
                (true, _) => "switch",
                (false, true) => "value",
                (false, false) => "switch or value",
            };
            facts.add_marked(&flag, kind, &[(REQUIRED, argument["required"] == true)]);
            let further = [
                argument["short"].as_str().map(|short| format!("or -{short}")),
                argument["variable"].as_str().map(|variable| format!("or ${variable}")),
                (argument["repeats"] == true).then(|| "repeats".to_owned()),
            ];
            let choices = argument["choices"].each("name").into_iter().map(|choice| format!("= {choice}"));
            further.into_iter().flatten().chain(choices).for_each(|fact| facts.add(format!("{flag} {fact}"), ""));
        }
    }
    facts
}

/// The end of a command's help: what it says, and its examples.
pub fn notes_and_examples(command: &Value) -> (&str, Vec<&str>) {
    let help = command["after_help"].as_str().unwrap_or_default();
    let (notes, examples) = help.split_once("Example").unwrap_or((help, ""));
    (notes.trim(), examples.lines().skip(1).map(str::trim).collect())
}
