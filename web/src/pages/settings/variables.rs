//! A workspace's variables, and which value each gets.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::variable_sets::{
    EffectiveVariable, EffectiveVariables, VarFiles, VariableSources, Verdict,
};
use interlock_rules::access::Permission;

use super::notice::Outcome;
use super::shell::{Area, Shell, Tab, standing};
use crate::pages::variable_sets::editor::{Editor, sent_removal, sent_value};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/variables", list),
        get("/orgs/{org}/workspaces/{workspace}/variables/effective", effective),
        post("/orgs/{org}/workspaces/{workspace}/variables/set", set),
        post("/orgs/{org}/workspaces/{workspace}/variables/remove", remove),
        post("/orgs/{org}/workspaces/{workspace}/variables/files", set_files),
        post("/orgs/{org}/workspaces/{workspace}/variables/admit", admit),
    ]
}

#[derive(Template)]
#[template(path = "workspace/variables.html")]
struct Variables<'a> {
    shell: &'a Shell<'a>,
    url: String,
    workspace_url: String,
    editor: Editor<'a>,
    sources: VariableSources,
    may_change: bool,
    may_start_runs: bool,
}

#[derive(Template)]
#[template(path = "variables/effective.html")]
struct Effective {
    url: String,
    shown: EffectiveVariables,
}

async fn list(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn effective(visit: Visit<Member>) -> Reply {
    let workspace = visit.workspace().await?;
    let shown = visit.control.effective_variables(visit.actor(), &workspace.name).await?;
    let page = Effective { url: visit.tab(Tab::Variables), shown };
    Shell::new(&visit, None).await.in_workspace(&workspace, Tab::Variables, &page).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let (fields, workspace) = (&visit.fields, visit.param("workspace"));
    let result = async {
        visit.control.variable_set(visit.actor(), workspace, &fields.trimmed("key"), sent_value(fields)?).await
    };
    answer(&visit, result.await.map(drop)).await
}

async fn remove(visit: Visit<Member>) -> Reply {
    let (fields, workspace) = (&visit.fields, visit.param("workspace"));
    let result = async {
        visit.control.variable_remove(visit.actor(), workspace, &fields.trimmed("key"), &sent_removal(fields)?).await
    };
    answer(&visit, result.await.map(drop)).await
}

async fn set_files(visit: Visit<Member>) -> Reply {
    let files = VarFiles { var_files: visit.fields.lines("files") };
    answer(&visit, visit.control.var_files_set(visit.actor(), visit.param("workspace"), files).await.map(drop)).await
}

async fn admit(visit: Visit<Member>) -> Reply {
    let admitted = visit.control.label_admit(visit.actor(), visit.param("workspace"), visit.fields.text("label")).await;
    answer(&visit, admitted.map(drop)).await
}

async fn answer(visit: &Visit<Member>, result: Result<()>) -> Reply {
    match result {
        Ok(()) => Outcome::VariablesChanged.show_at(&visit.tab(Tab::Variables)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, url) = (visit.workspace().await?, visit.tab(Tab::Variables));
    let variables = visit.control.variables(visit.actor(), &workspace.name).await?;
    let may_change = standing(workspace.role).allows(Permission::Administer);
    let shell = Shell::new(visit, refusal).await;
    let page = Variables {
        shell: &shell,
        editor: Editor::new(&shell, &visit.fields, url.clone(), variables, may_change),
        url,
        workspace_url: visit.tab(Tab::Runs),
        sources: visit.control.variable_sources(visit.actor(), &workspace.name).await?,
        may_change,
        may_start_runs: standing(workspace.role).allows(Permission::Operate),
    };
    shell.in_workspace(&workspace, Tab::Variables, &page).await
}

impl Variables<'_> {
    /// None for someone who sees only some workspaces.
    fn sets_url(&self) -> Option<String> {
        self.shell.allows(Permission::Read).then(|| self.shell.links.area(Area::VariableSets))
    }
}

impl Effective {
    fn of_kind(&self, env: bool) -> Vec<&EffectiveVariable> {
        self.shown.variables.iter().filter(|variable| variable.env == env).collect()
    }
}
