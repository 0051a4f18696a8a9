//! Where the settings begin, and the steps from an empty organization to a first plan.

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_control::Result;
use interlock_protocol::api::{Role, RunQuery, RunStatus};
use interlock_rules::access::Permission;

use super::shell::{Area, Shell, Tab};
use crate::reply::Reply;
use crate::routes::{Route, get};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![get("/orgs/{org}/settings", show)]
}

#[derive(Template)]
#[template(path = "settings/overview.html")]
struct Overview<'a> {
    shell: &'a Shell<'a>,
    first_plan: FirstPlan,
}

#[derive(Default, Template)]
#[template(path = "settings/first_plan.html")]
pub struct FirstPlan {
    /// None for someone who cannot take them.
    steps: Vec<Step>,
}

impl HtmlSafe for FirstPlan {}

struct Step {
    title: &'static str,
    why: &'static str,
    action: &'static str,
    /// None until an earlier step is done.
    address: Option<String>,
    is_done: bool,
}

async fn show(visit: Visit<Member>) -> Reply {
    let shell = Shell::new(&visit, None).await;
    shell.as_area(Area::Overview, &Overview { shell: &shell, first_plan: FirstPlan::load(&visit).await? }).await
}

impl FirstPlan {
    pub async fn load(visit: &Visit<Member>) -> Result<FirstPlan> {
        let (control, actor, links) = (&visit.control, visit.actor(), visit.links());
        if !actor.allows(Permission::Administer) {
            return Ok(FirstPlan::default());
        }
        let has_repo = !control.repos(actor).await?.is_empty();
        let workspaces = control.workspace_briefs(actor).await?;
        let has_plan = match &workspaces[..] {
            [] => false,
            [only] => has_planned(visit, &only.name).await?,
            _ => true,
        };
        let members = control.members(actor).await?;
        let approvers = members.iter().filter(|member| member.joined && member.role.is_some_and(Role::approves));
        let steps = vec![
            Step {
                title: "Connect a repository",
                why: "Interlock needs to read the repository that holds your OpenTofu or Terraform code.",
                action: "Connect a repository",
                address: Some(links.new_repo()),
                is_done: has_repo,
            },
            Step {
                title: "Create a workspace",
                why: "It is one directory on one branch. Its first plan starts at once, and changes nothing.",
                action: "Create a workspace",
                address: has_repo.then(|| links.new_workspace()),
                is_done: !workspaces.is_empty(),
            },
            Step {
                title: "Get a first plan",
                why: "If the providers need credentials or the code needs inputs, add them as variables and plan again.",
                action: "Add variables",
                address: workspaces.first().map(|workspace| links.tab(&workspace.name, Tab::Variables)),
                is_done: has_plan,
            },
            Step {
                title: "Name your commit address",
                why: "That is how Interlock knows which changes are your own.",
                action: "Add an address",
                address: Some(format!("{}#addresses", links.person(actor.name()))),
                is_done: members.iter().any(|member| member.name == actor.name() && !member.emails.is_empty()),
            },
            Step {
                title: "Invite a second approver",
                why: "Once they have joined, nobody signs their own destructive change.",
                action: "Invite someone",
                address: Some(format!("{}#invite", links.area(Area::People))),
                is_done: approvers.count() > 1,
            },
        ];
        Ok(FirstPlan { steps })
    }

    fn next(&self) -> Option<&Step> {
        self.steps.iter().find(|step| !step.is_done)
    }

    fn is_next(&self, step: &Step) -> bool {
        self.next().is_some_and(|next| next.title == step.title)
    }

    fn done(&self) -> usize {
        self.steps.iter().filter(|step| step.is_done).count()
    }
}

async fn has_planned(visit: &Visit<Member>, workspace: &str) -> Result<bool> {
    let runs = visit.control.runs(visit.actor(), workspace, &RunQuery { before: None, limit: Some(10) }).await?;
    Ok(runs.iter().any(|run| run.verdict.is_some() && run.status != RunStatus::Blocked))
}
