//! A workspace's variables.

use anyhow::Result;
use clap::Subcommand;
use clap::builder::TypedValueParser;
use interlock_protocol::api::{Phase, SetVariable, Variable, VariableQuery};
use interlock_protocol::client::Method;

use crate::output::{Output, Page, Tone, format};
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Set a variable. A plan that is waiting goes stale
    #[command(after_help = example(&[
        "printf 3 | interlock var set shop replicas --value-stdin",
        "interlock var set shop AWS_SECRET_ACCESS_KEY --value-stdin --env --secret --phase apply < key.txt",
    ]))]
    Set {
        workspace: String,
        key: String,
        /// Read the value from standard input, as it is, a final line break included. A byte-order mark is dropped and
        /// UTF-16 converted. A single line that is --env, --secret or typed at a terminal loses its final line breaks
        #[arg(long, required = true)]
        value_stdin: bool,
        /// An environment variable of the engine, instead of an input of the configuration
        #[arg(long)]
        env: bool,
        /// Never show the value again, and mask it in logs
        #[arg(long)]
        secret: bool,
        /// Give it only to plans or only to applies. For environment and ephemeral variables
        #[arg(long, value_parser = phases())]
        phase: Option<Phase>,
    },
    /// List the variables, without the values of secrets
    #[command(after_help = example(&["interlock var list shop"]))]
    List { workspace: String },
    /// Remove a variable
    #[command(after_help = example(&["interlock var unset shop AWS_SECRET_ACCESS_KEY --env --phase apply"]))]
    Unset {
        workspace: String,
        key: String,
        /// It is an environment variable
        #[arg(long)]
        env: bool,
        /// Also stop masking its values, for one that was marked secret by mistake
        #[arg(long)]
        forget: bool,
        /// Only its value for this phase [default: for every phase]
        #[arg(long, value_parser = phases())]
        phase: Option<Phase>,
    },
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Set { workspace, key, env, secret, phase, .. } => {
                let variable = SetVariable { value: input::value(env, secret)?, env, secret, phase };
                let reply = api.send(Method::PUT, &["workspaces", &workspace, "variables", &key], &variable).await?;
                output.show(&reply, |variable| was_set(&workspace, &variable))
            }
            Command::List { workspace } => output.show(&api.get(&["workspaces", &workspace, "variables"]).await?, list),
            Command::Unset { workspace, key, env, forget, phase } => {
                let path = ["workspaces", &workspace, "variables", &key];
                output
                    .show(&api.query(Method::DELETE, &path, &VariableQuery { forget, env, phase }).await?, super::done)
            }
        }
    }
}

fn phases() -> impl TypedValueParser<Value = Phase> {
    super::one_of(&["plan", "apply"])
}

fn was_set(workspace: &str, variable: &Variable) -> Page {
    let mut page = Page::saying(format!("Set {} in {workspace}.", variable.key));
    if variable.value.as_ref().is_some_and(|value| value.ends_with('\n') && value.lines().count() == 1) {
        page.notice(
            Tone::Caution.of("The value ends in a line break. If `echo` added it, set it again with `printf`."),
        );
    }
    page.step("This starts no run. To plan with it:", &["run", "start", workspace]);
    page
}

fn list(variables: Vec<Variable>) -> Page {
    let rows = variables.into_iter().map(|variable| {
        [
            variable.key.into(),
            if variable.env { "env" } else { "input" }.into(),
            variable.phase.map_or_else(|| "both".to_owned(), |phase| phase.to_string()).into(),
            variable.updated_by.into(),
            format::time(variable.updated_at).into(),
            variable.value.map_or_else(|| Tone::Faint.of("(secret)"), |value| format::shorten(&value, 60).into()),
        ]
    });
    let when_empty = "No variables. `interlock var set WORKSPACE KEY --value-stdin` sets one.";
    Page::list(["KEY", "KIND", "PHASE", "SET BY", "SET", "VALUE"], rows, when_empty)
}
