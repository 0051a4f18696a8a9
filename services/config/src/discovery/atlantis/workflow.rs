//! The steps of a workflow.

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{Lined, Mistake, lined};

/// A step of the stages `plan`, `apply` and `policy_check`.
pub enum Step {
    BuiltIn {
        name: String,
        arguments: Vec<String>,
    },
    Run(String),
    /// Without a value, a command gives it.
    Env {
        name: String,
        value: Option<String>,
    },
}

#[derive(Default, Deserialize)]
pub(super) struct WrittenWorkflow {
    plan: Option<Stage>,
    apply: Option<Stage>,
    policy_check: Option<Stage>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stage {
    steps: Option<Vec<Spanned<Value>>>,
}

pub(super) fn steps(workflow: WrittenWorkflow) -> Result<Vec<Lined<Step>>, Mistake> {
    let stages = [workflow.plan, workflow.apply, workflow.policy_check].into_iter().flatten();
    let read = |Lined { value, line }: Lined<Value>| {
        let problem = "a step is a name such as `init`, or one key such as `run`, `env`, or `plan` with `extra_args`";
        step(&value).map(|value| Lined { value, line }).ok_or_else(|| Mistake { line, problem: problem.to_owned() })
    };
    stages.flat_map(|stage| stage.steps.unwrap_or_default()).map(lined).map(read).collect()
}

fn step(written: &Value) -> Option<Step> {
    let (name, body) = match written {
        Value::String(name) => (name, &Value::Null),
        Value::Object(members) if members.len() == 1 => members.iter().next()?,
        _ => return None,
    };
    Some(match name.as_str() {
        "run" | "multienv" => Step::Run(scalar(body).or_else(|| scalar(&body["command"]))?),
        "env" => Step::Env { name: scalar(&body["name"])?, value: scalar(&body["value"]) },
        "init" | "plan" | "apply" | "show" | "policy_check" | "import" | "state_rm" => {
            let arguments = match body {
                Value::Null => Vec::new(),
                _ => match body.get("extra_args")? {
                    Value::Null => Vec::new(),
                    listed => listed.as_array()?.iter().map(scalar).collect::<Option<_>>()?,
                },
            };
            Step::BuiltIn { name: name.clone(), arguments }
        }
        _ => return None,
    })
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}
