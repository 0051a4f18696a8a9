//! Which variables may be set, and which jobs get them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Plan,
    Apply,
}

/// Linux refuses to start a program with an environment entry above 128 KiB.
pub const MAX_VALUE_BYTES: usize = 120 * 1024;
const MAX_KEY_BYTES: usize = 200;
const MAX_VAR_FILES: usize = 20;

const RESERVED_PREFIXES: [&str; 8] =
    ["TF_CLI_", "TF_HTTP_", "TF_LOG", "TF_PLUGIN_", "TF_TEMP_LOG", "TOFU_CPU_", "LD_", "DYLD_"];
const RESERVED_NAMES: [&str; 10] = [
    "TF_WORKSPACE",
    "TF_DATA_DIR",
    "TF_ENCRYPTION",
    "TF_REATTACH_PROVIDERS",
    "TF_STATE_PERSIST_INTERVAL",
    "TERRAFORM_CONFIG",
    "PLUGIN_UNIX_SOCKET_DIR",
    "HOME",
    "PWD",
    "TMPDIR",
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum VariableError {
    #[error(
        "{0:?} is not a variable name. Use up to {MAX_KEY_BYTES} letters, digits and `_`, not starting with a digit."
    )]
    BadKey(String),
    #[error(
        "{0} steers the engine itself, so only Interlock sets it. Use the workspace's settings or a run's options."
    )]
    Reserved(String),
    #[error(
        "The value is larger than {MAX_VALUE_BYTES} bytes. Put it in a file or a secret store that the configuration reads."
    )]
    TooLarge,
    #[error("An environment variable cannot hold a NUL byte. Encode the value, for example as base64.")]
    NulByte,
    #[error(
        "{0} cannot have a phase, because the saved plan fixes its value. Give it none, make it an environment variable (--env), or declare it `ephemeral = true`."
    )]
    PhaseOfOrdinary(String),
    #[error("An environment variable is always text. Make it an input, or do not mark it as HCL (--hcl).")]
    HclInEnvironment,
    #[error(
        "{0:?} is not a file inside the repository. Give a path from the workspace's directory, such as prod.tfvars or ../shared.tfvars."
    )]
    VarFile(String),
    #[error("A workspace has at most {MAX_VAR_FILES} var files, each named once. Leave some out.")]
    VarFiles,
}

pub fn check(key: &str, env: bool, value: &str) -> Result<(), VariableError> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || (!env && (c == '-' || c.is_alphabetic()));
    let starts_well = key.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if !starts_well || key.len() > MAX_KEY_BYTES || !key.chars().all(allowed) {
        Err(VariableError::BadKey(key.to_owned()))
    } else if env && (RESERVED_NAMES.contains(&key) || RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))) {
        Err(VariableError::Reserved(key.to_owned()))
    } else if value.len() > MAX_VALUE_BYTES {
        Err(VariableError::TooLarge)
    } else if env && value.contains('\0') {
        Err(VariableError::NulByte)
    } else {
        Ok(())
    }
}

/// The paths as the engine is given them: from the workspace's `directory`, and never out of the repository.
pub fn var_files(directory: &str, given: &[String]) -> Result<Vec<String>, VariableError> {
    let read = |given: &String| {
        let parts: Vec<&str> = given.trim().split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
        let upward = parts.iter().take_while(|part| **part == "..").count();
        let stays_inside = upward <= directory.split('/').filter(|part| !part.is_empty()).count()
            && !given.trim().starts_with(['/', '\\'])
            && !parts[upward..].contains(&"..");
        let is_plain = upward < parts.len() && given.len() <= 1000 && !given.trim().contains(char::is_control);
        if stays_inside && is_plain { Ok(parts.join("/")) } else { Err(VariableError::VarFile(given.clone())) }
    };
    let paths = given.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let repeats = || paths.iter().enumerate().any(|(place, path)| paths[..place].contains(path));
    if paths.len() > MAX_VAR_FILES || repeats() { Err(VariableError::VarFiles) } else { Ok(paths) }
}

/// The `variable` block that this sets, if any. Such a variable can have a phase only if the block is ephemeral.
pub fn input_name(key: &str, env: bool) -> Option<&str> {
    if env { key.strip_prefix("TF_VAR_") } else { Some(key) }
}

pub fn reaches(variable_phase: Option<Phase>, job: Phase) -> bool {
    variable_phase.is_none_or(|phase| phase == job)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_that_steer_the_engine_are_refused() {
        for key in ["TF_CLI_ARGS_apply", "TF_HTTP_ADDRESS", "TF_LOG", "TF_LOG_PATH", "TF_WORKSPACE", "TF_DATA_DIR"] {
            assert_eq!(check(key, true, "x"), Err(VariableError::Reserved(key.into())));
            assert_eq!(check(key, false, "x"), Ok(()));
        }
        assert_eq!(check("AWS_REGION", true, "x"), Ok(()));
    }

    #[test]
    fn names_follow_their_language() {
        assert_eq!(check("db-size", false, ""), Ok(()));
        for key in ["", "1a", "a b", "a=b", "db-size"] {
            assert_eq!(check(key, true, ""), Err(VariableError::BadKey(key.into())));
        }
    }

    #[test]
    fn a_var_file_stays_inside_the_repository() {
        let read = |path: &str| var_files("envs/prod", &[path.to_owned()]).map(|paths| paths.concat());
        assert_eq!(read(r" .\..\..\all.tfvars").as_deref(), Ok("../../all.tfvars"));
        for path in ["", "..", "../../../a.tfvars", "/etc/a.tfvars", "a/../../../../b", "a\nb"] {
            assert_eq!(read(path), Err(VariableError::VarFile(path.into())));
        }
    }

    #[test]
    fn p8_a_plan_never_gets_what_is_scoped_to_applies() {
        assert!(!reaches(Some(Phase::Apply), Phase::Plan));
        assert!(reaches(None, Phase::Plan) && reaches(Some(Phase::Plan), Phase::Plan));
    }
}
