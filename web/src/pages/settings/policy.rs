//! Policy at each of its levels, and what it adds up to in a workspace.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::{Changed, Level, LevelPolicy, Policy, PolicyChange, WorkspacePolicy};
use interlock_rules::access::Permission;
use interlock_rules::names;

use super::notice::show_change;
use super::shell::{Area, Shell, Tab};
use crate::fields::Fields;
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

const REACHED_SHOWN: usize = 50;

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/policy", show),
        post("/orgs/{org}/settings/policy", set),
        get("/orgs/{org}/workspaces/{workspace}/policy", show_in_workspace),
        post("/orgs/{org}/workspaces/{workspace}/policy", set_in_workspace),
    ]
}

#[derive(Template)]
#[template(path = "settings/policy.html")]
struct PolicyPage<'a> {
    shell: &'a Shell<'a>,
    own: LevelPolicy,
    /// Every other level of the organization.
    others: Vec<LevelPolicy>,
}

#[derive(Template)]
#[template(path = "workspace/policy.html")]
struct WorkspacePolicyPage<'a> {
    shell: &'a Shell<'a>,
    policy: WorkspacePolicy,
    url: String,
}

async fn show(visit: Visit<Member>) -> Reply {
    match level(&visit.fields) {
        Ok(level) => render(&visit, level, None).await,
        Err(refusal) => render(&visit, Level::Organization, Some(refusal)).await,
    }
}

async fn set(visit: Visit<Member>) -> Reply {
    let level = level(&visit.fields)?;
    match save(&visit, &level).await {
        Ok(changed) => answer(&visit, &level, &changed),
        Err(refusal) => render(&visit, level, Some(refusal)).await,
    }
}

async fn show_in_workspace(visit: Visit<Member>) -> Reply {
    render_in_workspace(&visit, None).await
}

async fn set_in_workspace(visit: Visit<Member>) -> Reply {
    let level = Level::Workspace(visit.param("workspace").to_owned());
    match save(&visit, &level).await {
        Ok(changed) => answer(&visit, &level, &changed),
        Err(refusal) => render_in_workspace(&visit, Some(refusal)).await,
    }
}

async fn save(visit: &Visit<Member>, level: &Level) -> Result<Changed> {
    let fields = &visit.fields;
    let change = PolicyChange {
        stateful: fields.edited("stateful", Fields::lines),
        exemptions: fields.edited("exemptions", Fields::lines),
        signatures: fields.edited("signatures", signatures).transpose()?,
        forbid_exemptions: fields.edited("forbid_exemptions", Fields::is_on),
        two_if_unattributed: fields.edited("two_if_unattributed", Fields::is_on),
    };
    visit.control.policy_set(visit.actor(), level.clone(), change).await
}

fn answer(visit: &Visit<Member>, level: &Level, changed: &Changed) -> Reply {
    show_change(changed, &visit.links().policy(level))
}

async fn render(visit: &Visit<Member>, level: Level, refusal: Option<Error>) -> Reply {
    let mut others = visit.control.policies(visit.actor()).await?;
    let own = match others.iter().position(|other| other.level == level) {
        Some(at) => others.remove(at),
        None => LevelPolicy {
            level,
            policy: Policy::default(),
            workspaces: Vec::new(),
            may_change: visit.actor().allows(Permission::Administer),
        },
    };
    let shell = Shell::new(visit, refusal).await;
    let (title, address) = (format!("Policy of {}", own.level), shell.links.policy(&own.level));
    shell.in_settings(Area::Policy, &title, address, &PolicyPage { shell: &shell, own, others }).await
}

async fn render_in_workspace(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, shell) = (visit.workspace().await?, Shell::new(visit, refusal).await);
    let page = WorkspacePolicyPage {
        shell: &shell,
        policy: visit.control.workspace_policy(visit.actor(), &workspace.name).await?,
        url: visit.tab(Tab::Policy),
    };
    shell.in_workspace(&workspace, Tab::Policy, &page).await
}

fn level(fields: &Fields) -> Result<Level> {
    Ok(fields
        .optional("label")
        .map(|label| names::label(&label))
        .transpose()?
        .map_or(Level::Organization, Level::Label))
}

fn signatures(fields: &Fields, name: &str) -> Result<u32> {
    fields.trimmed(name).parse().map_err(|_| Error::Invalid("Give the number of signatures, such as 2.".to_owned()))
}

/// What a level sets, in a few words each.
fn gist(policy: &Policy) -> Vec<String> {
    let parts = [
        (policy.signatures > 1, ui::count(policy.signatures, "signature")),
        (!policy.stateful.is_empty(), ui::count(policy.stateful.len(), "stateful pattern")),
        (!policy.exemptions.is_empty(), ui::count(policy.exemptions.len(), "exemption")),
        (policy.forbid_exemptions, "Forbids exemptions".to_owned()),
        (policy.two_if_unattributed, "Two sign unknown authors' commits".to_owned()),
    ];
    parts.into_iter().filter_map(|(is_set, words)| is_set.then_some(words)).collect()
}
