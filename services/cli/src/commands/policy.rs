//! Policy: what is stateful, what is exempt, and how many people sign.

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use interlock_protocol::api::{Level, LevelPolicy, Pattern, PolicyChange, WorkspacePolicy};
use interlock_protocol::client::Method;

use super::{replacement, request};
use crate::example;
use crate::output::{Output, Page, Text, Tone, format};
use crate::session::Api;

#[derive(Subcommand)]
pub enum Command {
    /// List what the organization and each label set
    #[command(after_help = example(&["interlock policy list"]))]
    List,
    /// Show the policy that holds in a workspace, and where each part comes from
    #[command(after_help = example(&["interlock policy show shop"]))]
    Show {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Change one level. A change that weakens a gate takes a second person
    #[command(after_help = example(&[
        "interlock policy set shop --stateful 'aws_sqs_queue.orders'",
        "interlock policy set --label prod --signatures 2 --forbid-exemptions",
        "interlock policy set --organization --exempt aws_ecs_task_definition --stateful 'module.db.*'",
    ]))]
    #[command(override_usage = "interlock policy set <WORKSPACE|--label <LABEL>|--organization> <OPTIONS>")]
    Set(SetArgs),
}

#[derive(Args)]
#[command(group = ArgGroup::new("level").required(true), group = ArgGroup::new("change").required(true).multiple(true))]
pub struct SetArgs {
    /// For this workspace alone
    #[arg(group = "level")]
    workspace: Option<String>,
    /// For every workspace
    #[arg(long, group = "level")]
    organization: bool,
    /// For the workspaces that carry this label
    #[arg(long, group = "level")]
    label: Option<String>,
    /// Replace the patterns of addresses or types that hold data. Repeats
    #[arg(long, group = "change", value_name = "PATTERN")]
    stateful: Vec<String>,
    /// Remove all of those patterns
    #[arg(long, group = "change", conflicts_with = "stateful")]
    clear_stateful: bool,
    /// Replace the patterns of routine replacements, which need no signature. Repeats
    #[arg(long, group = "change", value_name = "PATTERN")]
    exempt: Vec<String>,
    /// Remove all of those patterns
    #[arg(long, group = "change", conflicts_with = "exempt")]
    clear_exemptions: bool,
    /// How many people sign a stateful line
    #[arg(long, group = "change", value_name = "COUNT")]
    signatures: Option<u32>,
    /// Let no level's exemptions apply
    #[arg(long, group = "change", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    forbid_exemptions: Option<bool>,
    /// Ask for two signers where a commit's author and pusher both match nobody
    #[arg(long, group = "change", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    two_if_unattributed: Option<bool>,
}

impl Command {
    pub async fn run(self, api: &Api, output: Output) -> Result<()> {
        match self {
            Command::List => output.show(&api.get(&["policies"]).await?, list),
            Command::Show { workspace } => {
                output.show(&api.get(&["workspaces", &workspace, "policy"]).await?, effective)
            }
            Command::Set(args) => {
                let path: &[&str] = match (&args.label, &args.workspace) {
                    (Some(label), _) => &["labels", label, "policy"],
                    (_, Some(workspace)) => &["workspaces", workspace, "policy"],
                    _ => &["policy"],
                };
                let change = PolicyChange {
                    stateful: replacement(args.stateful, args.clear_stateful),
                    exemptions: replacement(args.exempt, args.clear_exemptions),
                    signatures: args.signatures,
                    forbid_exemptions: args.forbid_exemptions,
                    two_if_unattributed: args.two_if_unattributed,
                };
                output.show(&api.send(Method::PATCH, path, &change).await?, request::changed)
            }
        }
    }
}

fn list(levels: Vec<LevelPolicy>) -> Page {
    let mut page = Page::default();
    for LevelPolicy { level, policy, workspaces, .. } in levels {
        page.gap();
        page.line(Tone::Strong.of(format!("Policy of {level}")));
        page.fields([
            ("Reaches", format::count(workspaces.len(), "workspace").into()),
            ("Stateful", policy.stateful.join(", ").into()),
            ("Exempt", policy.exemptions.join(", ").into()),
            ("Exemptions", policy.forbid_exemptions.then_some("forbidden").into()),
            ("Stateful lines", format::count(policy.signatures, "signature").into()),
            ("Unknown authors", policy.two_if_unattributed.then_some("2 signatures").into()),
        ]);
    }
    page
}

fn effective(WorkspacePolicy { workspace, labels, effective: policy, .. }: WorkspacePolicy) -> Page {
    let by = |levels: &[Level]| levels.iter().map(Level::to_string).collect::<Vec<_>>().join(" and ");
    let from = |levels: &[Level]| (!levels.is_empty()).then(|| Tone::Faint.of(format!("  from {}", by(levels))));
    let for_unknown = from(&policy.two_if_unattributed_from).map(|from| Text::from("2 signatures") + from);
    let mut page = Page::saying(Tone::Strong.of(format!("Policy in {workspace}")));
    page.fields([
        ("Labels", labels.join(", ").into()),
        (
            "Stateful lines",
            Text::from(format::count(policy.signatures, "signature")) + from(policy.signatures_from.as_slice()),
        ),
        ("Unknown authors", for_unknown.into()),
        ("Exemptions", from(&policy.exemptions_forbidden_by).map(|from| Text::from("forbidden") + from).into()),
    ]);
    for (heading, patterns) in [
        ("Stateful, besides the catalogue", &policy.stateful),
        ("Replacements that need no signature", &policy.exemptions),
        ("Exemptions that are set, but forbidden", &policy.forbidden_exemptions),
    ] {
        let row = |one: &Pattern| [one.pattern.as_str().into(), Tone::Faint.of(format!("from {}", one.from))];
        page.section(Tone::Strong.of(heading), |page| page.columns(patterns.iter().map(row)));
    }
    page
}
