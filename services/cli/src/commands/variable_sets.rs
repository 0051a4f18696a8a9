//! Variables that workspaces share.

use anyhow::Result;
use clap::{ArgGroup, Subcommand};
use interlock_protocol::api::variable_sets::{NewVariableSet, VariableSet, VariableSetChange};
use interlock_protocol::client::Method;

use super::var::{self, ValueFlags, WhichFlags};
use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Session;

const SETS: &str = "variable-sets";

#[derive(Subcommand)]
pub enum Command {
    /// Share variables among the workspaces that have a label
    #[command(subcommand)]
    Varset(SetCommand),
}

#[derive(Subcommand)]
pub enum SetCommand {
    /// Create an empty set
    #[command(after_help = example(&["interlock varset create aws-prod --label prod --priority 10"]))]
    Create {
        /// A name for the new set
        name: String,
        /// Give it to the workspaces with this label. Repeats
        #[arg(long, value_delimiter = ',')]
        label: Vec<String>,
        /// Give it to every workspace
        #[arg(long)]
        everywhere: bool,
        /// Where two sets have the same variable, the higher wins
        #[arg(long, default_value_t = 0, allow_negative_numbers = true)]
        priority: i32,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
    },
    /// Change whom a set reaches, or its priority. The waiting plans that this concerns go stale
    #[command(after_help = example(&["interlock varset update aws-prod --label prod --label staging"]))]
    #[command(group(ArgGroup::new("change").required(true).multiple(true)))]
    Update {
        /// The set's name. `interlock varset list` shows them
        name: String,
        /// Replace its labels. Repeats
        #[arg(long, group = "change", value_delimiter = ',')]
        label: Vec<String>,
        /// Remove all of its labels
        #[arg(long, group = "change", conflicts_with = "label")]
        clear_labels: bool,
        /// Whether every workspace gets it
        #[arg(long, group = "change", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
        everywhere: Option<bool>,
        /// Where two sets have the same variable, the higher wins
        #[arg(long, group = "change", allow_negative_numbers = true)]
        priority: Option<i32>,
        /// What it is for
        #[arg(long, group = "change")]
        description: Option<String>,
    },
    /// List the sets
    #[command(after_help = example(&["interlock varset list"]))]
    List,
    /// Show a set's variables, and the workspaces that it reaches
    #[command(after_help = example(&["interlock varset show aws-prod"]))]
    Show {
        /// The set's name. `interlock varset list` shows them
        name: String,
    },
    /// Set a variable of a set. The waiting plans of its workspaces go stale
    #[command(after_help = example(&["printf eu-west-1 | interlock varset set aws-prod AWS_REGION --value-stdin --env"]))]
    Set {
        /// The set's name. `interlock varset list` shows them
        name: String,
        /// The variable's name
        key: String,
        #[command(flatten)]
        value: ValueFlags,
    },
    /// Remove a variable of a set
    #[command(after_help = example(&["interlock varset unset aws-prod AWS_REGION --env"]))]
    Unset {
        /// The set's name. `interlock varset list` shows them
        name: String,
        /// The variable's name. `interlock varset show NAME` shows them
        key: String,
        #[command(flatten)]
        which: WhichFlags,
    },
    /// Let a label that a workspace's own admin gave it select sets
    #[command(after_help = example(&["interlock varset admit shop prod"]))]
    Admit {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The label. `interlock workspace show WORKSPACE` shows those that it carries
        label: String,
    },
    /// Delete a set with its variables
    #[command(after_help = example(&["interlock varset delete aws-prod"]))]
    Delete {
        /// The set's name. `interlock varset list` shows them
        name: String,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Varset(command), api) = (self, Session::open()?.org);
        match command {
            SetCommand::Create { name, label, everywhere, priority, description } => {
                let new = NewVariableSet { name, description, labels: label, everywhere, priority };
                output.show(&api.post(&[SETS], &new).await?, view)
            }
            SetCommand::Update { name, label, clear_labels, everywhere, priority, description } => {
                let labels = super::replacement(label, clear_labels);
                let change = VariableSetChange { description, labels, everywhere, priority };
                output.show(&api.send(Method::PATCH, &[SETS, &name], &change).await?, view)
            }
            SetCommand::List => output.show(&api.get(&[SETS]).await?, list),
            SetCommand::Show { name } => output.show(&api.get(&[SETS, &name]).await?, view),
            SetCommand::Set { name, key, value } => {
                let reply = api.send(Method::PUT, &[SETS, &name, "variables", &key], &value.read()?).await?;
                output.show(&reply, |set: VariableSet| {
                    let mut page = view(set.clone());
                    set.variables.iter().take(1).for_each(|newest| var::note_line_break(&mut page, newest));
                    page
                })
            }
            SetCommand::Unset { name, key, which } => {
                output.show(&api.query(Method::DELETE, &[SETS, &name, "variables", &key], &which.query()).await?, view)
            }
            SetCommand::Admit { workspace, label } => {
                output.show(&api.act(&["workspaces", &workspace, "labels", &label, "admit"]).await?, var::sources)
            }
            SetCommand::Delete { name } => output.show(&api.delete(&[SETS, &name]).await?, super::done),
        }
    }
}

fn list(sets: Vec<VariableSet>) -> Page {
    let rows = sets.iter().map(|set| {
        [
            set.name.as_str().into(),
            given_to(set),
            set.priority.to_string().into(),
            set.variables.len().to_string().into(),
            set.workspaces.len().to_string().into(),
            if set.ties.is_empty() { Text::default() } else { Tone::Danger.of(format::count(set.ties.len(), "tie")) },
        ]
    });
    let when_empty = "No variable sets. `interlock varset create NAME --label LABEL` makes one.";
    Page::list(["NAME", "GIVEN TO", "PRIORITY", "VARIABLES", "WORKSPACES", ""], rows, when_empty)
}

fn view(set: VariableSet) -> Page {
    let mut page = Page::saying(Tone::Strong.of(&set.name));
    page.fields([
        ("Purpose", set.description.as_deref().into()),
        ("Given to", given_to(&set)),
        ("Priority", set.priority.to_string().into()),
        ("Reaches", if set.workspaces.is_empty() { "no workspace".into() } else { set.workspaces.join(", ").into() }),
    ]);
    page.gap();
    page.append(var::list(set.variables, "No variables. `interlock varset set NAME KEY --value-stdin` sets one."));
    var::cautions(&mut page, &set.ties, &set.withheld);
    if set.labels.is_empty() && !set.everywhere {
        let purpose = "No workspace gets it yet. To give it to all, or with --label to some:";
        page.step(purpose, &["varset", "update", &set.name, "--everywhere"]);
    }
    page
}

fn given_to(set: &VariableSet) -> Text {
    match set.labels.len() {
        _ if set.everywhere => "every workspace".into(),
        0 => "no label".into(),
        _ => format!("label {}", set.labels.join(" or ")).into(),
    }
}
