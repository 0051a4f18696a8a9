//! A workspace's variables.

mod explain;

use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::{Args, Subcommand};
pub(super) use explain::{cautions, sources};
use interlock_protocol::api::variable_sets::VarFiles;
use interlock_protocol::api::{Phase, SetVariable, Variable, VariableQuery};
use interlock_protocol::client::Method;

use crate::output::{Output, Page, Tone, format};
use crate::session::Api;
use crate::{example, input};

#[derive(Subcommand)]
pub enum Command {
    /// Set a variable. A plan that is waiting goes stale
    #[command(after_help = example(&[
        "interlock var set shop replicas --value 3",
        "interlock var set shop zones --value-stdin --hcl < zones.hcl",
        "interlock var set shop AWS_SECRET_ACCESS_KEY --value-stdin --env --secret --phase apply < key.txt",
    ]))]
    Set {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The variable's name
        key: String,
        #[command(flatten)]
        value: ValueFlags,
    },
    /// List the workspace's own variables, without the values of secrets
    #[command(after_help = example(&["interlock var list shop"]))]
    List {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Show which value each variable gets, and which values that hides
    #[command(after_help = example(&["interlock var explain shop", "interlock var explain shop region"]))]
    Explain {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Only this variable
        key: Option<String>,
    },
    /// Show or replace the files of the repository that the engine gets as -var-file
    #[command(after_help = example(&["interlock var files shop ../shared.tfvars prod.tfvars"]))]
    Files {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Paths from the workspace's directory. Later ones win
        files: Vec<String>,
        /// Use none
        #[arg(long, conflicts_with = "files")]
        clear: bool,
    },
    /// Remove a variable
    #[command(after_help = example(&["interlock var unset shop AWS_SECRET_ACCESS_KEY --env --phase apply"]))]
    Unset {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The variable's name. `interlock var list WORKSPACE` shows them
        key: String,
        #[command(flatten)]
        which: WhichFlags,
    },
}

#[derive(Args)]
pub struct ValueFlags {
    /// Read the value from standard input, as it is, a final line break included. A byte-order mark is dropped and
    /// UTF-16 converted. A single line that is --env, --secret or typed at a terminal loses its final line breaks
    #[arg(long, required_unless_present = "value")]
    value_stdin: bool,
    /// The value itself, unless it is a secret: other users and the shell's history see a command line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["value_stdin", "secret"])]
    value: Option<String>,
    /// An environment variable of the engine, instead of an input of the configuration
    #[arg(long)]
    env: bool,
    /// The value is an HCL expression, such as a list or a map, instead of text
    #[arg(long, conflicts_with = "env")]
    hcl: bool,
    /// Never show the value again, and mask it in logs
    #[arg(long)]
    secret: bool,
    /// Give it only to plans or only to applies. For environment and ephemeral variables
    #[arg(long, value_parser = phases())]
    phase: Option<Phase>,
}

#[derive(Args)]
pub struct WhichFlags {
    /// It is an environment variable
    #[arg(long)]
    env: bool,
    /// Also stop masking its values, for one that was marked secret by mistake
    #[arg(long)]
    forget: bool,
    /// Only its value for this phase [default: for every phase]
    #[arg(long, value_parser = phases())]
    phase: Option<Phase>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::Set { workspace, key, value } => {
                let path = ["workspaces", &workspace, "variables", &key];
                output.show(&api.send(Method::PUT, &path, &value.read()?).await?, |set| was_set(&workspace, &set))
            }
            Command::List { workspace } => {
                let when_empty = "No variables. `interlock var set WORKSPACE KEY --value-stdin` sets one.";
                output.show(&api.get(&["workspaces", &workspace, "variables"]).await?, |all| list(all, when_empty))
            }
            Command::Explain { workspace, key } => {
                let mut reply = api.get(&["workspaces", &workspace, "effective-variables"]).await?;
                if let (Some(key), Some(variables)) = (key, reply["variables"].as_array_mut()) {
                    variables.retain(|variable| variable["key"] == key);
                }
                output.show(&reply, explain::view)
            }
            Command::Files { workspace, files, clear } => {
                let reply = match super::replacement(files, clear) {
                    Some(var_files) => {
                        api.send(Method::PUT, &["workspaces", &workspace, "var-files"], &VarFiles { var_files }).await?
                    }
                    None => api.get(&["workspaces", &workspace, "variable-sources"]).await?,
                };
                output.show(&reply, sources)
            }
            Command::Unset { workspace, key, which } => {
                let path = ["workspaces", &workspace, "variables", &key];
                output.show(&api.query(Method::DELETE, &path, &which.query()).await?, super::done)
            }
        }
    }
}

impl ValueFlags {
    pub fn read(self) -> Result<SetVariable> {
        let ValueFlags { value, env, hcl, secret, phase, .. } = self;
        Ok(SetVariable { value: value.map_or_else(|| input::value(env, secret), Ok)?, env, secret, hcl, phase })
    }
}

impl WhichFlags {
    pub fn query(self) -> VariableQuery {
        VariableQuery { forget: self.forget, env: self.env, phase: self.phase }
    }
}

fn phases() -> impl TypedValueParser<Value = Phase> {
    super::one_of(&["plan", "apply"])
}

fn was_set(workspace: &str, variable: &Variable) -> Page {
    let mut page = Page::saying(format!("Set {} in {workspace}.", variable.key));
    note_line_break(&mut page, variable);
    page.step("This starts no run. To plan with it:", &["run", "start", workspace]);
    page
}

pub(super) fn note_line_break(page: &mut Page, variable: &Variable) {
    let is_one_ended_line = |value: &String| value.ends_with('\n') && value.lines().count() == 1;
    if !variable.hcl && variable.value.as_ref().is_some_and(is_one_ended_line) {
        page.notice(
            Tone::Caution.of("The value ends in a line break. If `echo` added it, set it again with `printf`."),
        );
    }
}

pub(super) fn list(variables: Vec<Variable>, when_empty: &str) -> Page {
    let rows = variables.into_iter().map(|variable| {
        [
            variable.key.into(),
            kind(variable.env, variable.hcl).into(),
            phase(variable.phase).into(),
            variable.updated_by.into(),
            format::time(variable.updated_at).into(),
            variable.value.map_or_else(|| Tone::Faint.of("(secret)"), |value| format::shorten(&value, 60).into()),
        ]
    });
    Page::list(["KEY", "KIND", "PHASE", "SET BY", "SET", "VALUE"], rows, when_empty)
}

fn kind(env: bool, hcl: bool) -> &'static str {
    match (env, hcl) {
        (true, _) => "env",
        (false, true) => "input, HCL",
        (false, false) => "input",
    }
}

fn phase(phase: Option<Phase>) -> String {
    phase.map_or_else(|| "both".to_owned(), |phase| phase.to_string())
}
