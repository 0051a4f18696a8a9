//! Hands a job's configuration variables to the engine, in files outside the sealed tree.
//!
//! A `-var-file` wins over the repository's tfvars, which the environment does not, and shows in no process list.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use interlock_config::{Variable, values};
use interlock_protocol::runner::{Job, JobVariable};
use interlock_rules::variables::{self, VariableError};

use crate::disk;
use crate::halt::Halt;

/// Gives the engine's arguments. The workspace's var files come first, so that its variables win over them.
pub fn write(directory: &Path, job: &Job, declared: &[Variable]) -> Result<Vec<OsString>, Halt> {
    let files = render(&job.variables, declared).map_err(|error| Halt::Failed(error.to_string()))?;
    let write = |(name, content): (String, String)| {
        let path = directory.join(name);
        disk::write_new(&path, content).map_err(Halt::io("write the variables"))?;
        let mut argument = OsString::from("-var-file=");
        argument.push(path);
        Ok(argument)
    };
    let of_repository = job.var_files.iter().map(|path| Ok(OsString::from(format!("-var-file={path}"))));
    of_repository.chain(files.into_iter().map(write)).collect()
}

/// The `variable` block that this sets.
pub fn declaration<'a>(variable: &JobVariable, declared: &'a [Variable]) -> Option<&'a Variable> {
    let name = variables::input_name(&variable.key, variable.env)?;
    declared.iter().find(|declaration| declaration.name == name)
}

/// The name and content of each file. Text goes in JSON, where nothing is a template. HCL gets a file for each
/// variable, so that the engine's complaint about one names it.
fn render(given: &[JobVariable], declared: &[Variable]) -> Result<Vec<(String, String)>, VariableError> {
    let mut files = Vec::new();
    let mut texts = BTreeMap::new();
    for variable in given {
        let JobVariable { key, value, .. } = variable;
        variables::check(key, variable.env, value)?;
        match declaration(variable, declared) {
            Some(block) if variable.phase.is_some() && !block.ephemeral => {
                return Err(VariableError::PhaseOfOrdinary(key.clone()));
            }
            _ if variable.env => {}
            // The engine would warn of each, in every workspace that has no use for it.
            None if variable.shared => {}
            block if variable.hcl || block.is_some_and(|block| !block.takes_text) => {
                files.push((format!("{}-{key}.tfvars", files.len() + 1), values::assignment(key, value)));
            }
            _ => _ = texts.insert(key.clone(), serde_json::Value::from(value.as_str())),
        }
    }
    if !texts.is_empty() {
        files.push(("workspace.tfvars.json".to_owned(), serde_json::Value::from_iter(texts).to_string()));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use interlock_rules::variables::Phase;

    use super::*;
    use crate::tests::fixtures::variable;

    fn declared(name: &str, takes_text: bool, ephemeral: bool) -> Variable {
        Variable { name: name.into(), sensitive: false, ephemeral, takes_text, default_texts: Vec::new() }
    }

    #[test]
    fn text_stays_text_and_a_collection_is_hcl() {
        let given = [variable("a", "\"${x}\n"), variable("b", "[1]"), JobVariable { env: true, ..variable("C", "c") }];
        let files = render(&given, &[declared("b", false, false)]).unwrap();
        let files: Vec<_> = files.iter().map(|(name, content)| (name.as_str(), content.as_str())).collect();
        assert_eq!(files, [("1-b.tfvars", "b = ([1]\n)\n"), ("workspace.tfvars.json", r#"{"a":"\"${x}\n"}"#)]);
    }

    #[test]
    fn only_an_ephemeral_variable_can_have_a_phase() {
        for (key, env) in [("a", false), ("TF_VAR_a", true)] {
            let given = [JobVariable { env, phase: Some(Phase::Apply), ..variable(key, "x") }];
            assert_eq!(render(&given, &[declared("a", true, false)]), Err(VariableError::PhaseOfOrdinary(key.into())));
            assert!(render(&given, &[declared("a", true, true)]).is_ok());
        }
    }
}
