//! Listing, creating, changing and deleting workspaces.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::{Changed, NewWorkspace, StateMode, Workspace, WorkspaceBrief, WorkspaceChange};
use interlock_rules::access::Permission;

use super::notice::{Outcome, show_change, show_request};
use super::shell::{Area, Shell, Tab, standing};
use crate::fields::{self, Fields};
use crate::pages::reason;
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::visit::{Member, Visit};
use crate::{links, ui};

const WORKSPACES_SHOWN: usize = 100;

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/workspaces", list),
        get("/orgs/{org}/settings/workspaces/new", new),
        post("/orgs/{org}/settings/workspaces/new", create),
        get("/orgs/{org}/workspaces/{workspace}/settings", show),
        post("/orgs/{org}/workspaces/{workspace}/settings", update),
        post("/orgs/{org}/workspaces/{workspace}/delete", delete),
    ]
}

#[derive(Template)]
#[template(path = "settings/workspaces.html")]
struct WorkspaceList<'a> {
    shell: &'a Shell<'a>,
    workspaces: Vec<WorkspaceBrief>,
    search: &'a str,
    repo: &'a str,
    /// Leads to the rows that were left out.
    all_url: Option<String>,
    total: usize,
}

#[derive(Template)]
#[template(path = "settings/new_workspace.html")]
struct NewWorkspacePage<'a> {
    shell: &'a Shell<'a>,
    repos: Vec<String>,
    repo: &'a str,
}

#[derive(Template)]
#[template(path = "workspace/settings.html")]
struct WorkspaceSettings<'a> {
    shell: &'a Shell<'a>,
    workspace: &'a Workspace,
    url: String,
    /// Those to which the reader may move it.
    repos: Vec<String>,
    may_change: bool,
}

pub async fn names(visit: &Visit<Member>) -> Result<Vec<String>> {
    Ok(visit.control.workspace_briefs(visit.actor()).await?.into_iter().map(|workspace| workspace.name).collect())
}

async fn list(visit: Visit<Member>) -> Reply {
    let (search, repo) = (visit.fields.text("q").trim(), visit.fields.text("repo"));
    let mut workspaces = visit.control.workspace_briefs(visit.actor()).await?;
    workspaces.retain(|workspace| (repo.is_empty() || workspace.repo == repo) && matches(workspace, search));
    let (shell, total) = (Shell::new(&visit, None).await, workspaces.len());
    if !visit.fields.is_on("all") {
        workspaces.truncate(WORKSPACES_SHOWN);
    }
    let all_url = (workspaces.len() < total).then(|| {
        links::with_query(&shell.links.area(Area::Workspaces), &[("q", search), ("repo", repo), ("all", "on")])
    });
    shell.as_area(Area::Workspaces, &WorkspaceList { shell: &shell, workspaces, search, repo, all_url, total }).await
}

async fn new(visit: Visit<Member>) -> Reply {
    render_new(&visit, None).await
}

async fn create(visit: Visit<Member>) -> Reply {
    let created = async { visit.control.workspace_create(visit.actor(), new_workspace(&visit.fields)?).await };
    match created.await {
        Ok(workspace) => {
            let request = workspace.request.unwrap_or_default();
            let query = [("done", Outcome::WorkspaceCreated.as_ref()), ("request", &request)];
            reply::redirect(&links::with_query(&visit.links().workspace(&workspace.name), &query))
        }
        Err(refusal) => render_new(&visit, Some(refusal)).await,
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn update(visit: Visit<Member>) -> Reply {
    let changed =
        async { visit.control.workspace_update(visit.actor(), visit.param("workspace"), change(&visit.fields)?).await };
    match changed.await {
        Ok(changed) => show_change(&changed, &visit.tab(Tab::Settings)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn delete(visit: Visit<Member>) -> Reply {
    let name = visit.param("workspace");
    let changed = async {
        visit.require_in_workspace(Permission::Administer).await?;
        if visit.fields.trimmed("confirm") != name {
            return Err(Error::Invalid(format!("To delete this workspace, type its name exactly: `{name}`.")));
        }
        visit.control.workspace_delete(visit.actor(), name, reason(&visit.fields)).await
    };
    match changed.await {
        Ok(Changed { request: Some(id), .. }) => show_request(&id, &visit.tab(Tab::Settings)),
        Ok(_) => Outcome::WorkspaceDeleted.show_at(&visit.links().area(Area::Workspaces)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn render_new(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    visit.actor().require(Permission::Administer)?;
    let shell = Shell::new(visit, refusal).await;
    let page = NewWorkspacePage { shell: &shell, repos: repo_names(visit).await?, repo: visit.fields.text("repo") };
    shell.in_settings(Area::Workspaces, "Create a workspace", shell.links.new_workspace(), &page).await
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, shell) = (visit.workspace().await?, Shell::new(visit, refusal).await);
    let page = WorkspaceSettings {
        shell: &shell,
        workspace: &workspace,
        url: visit.tab(Tab::Runs),
        repos: if shell.administers() { repo_names(visit).await? } else { vec![workspace.repo.clone()] },
        may_change: standing(workspace.role).allows(Permission::Administer),
    };
    shell.in_workspace(&workspace, Tab::Settings, &page).await
}

async fn repo_names(visit: &Visit<Member>) -> Result<Vec<String>> {
    let mut names: Vec<String> = visit.control.repos(visit.actor()).await?.into_iter().map(|repo| repo.name).collect();
    names.sort();
    Ok(names)
}

fn matches(workspace: &WorkspaceBrief, search: &str) -> bool {
    let search = search.to_lowercase();
    let mut texts = [&workspace.name, &workspace.dir].into_iter().chain(&workspace.labels);
    texts.any(|text| text.to_lowercase().contains(&search))
}

fn new_workspace(fields: &Fields) -> Result<NewWorkspace> {
    Ok(NewWorkspace {
        name: fields.trimmed("name"),
        repo: fields.trimmed("repo"),
        dir: fields.optional("dir"),
        branch: fields.optional("branch"),
        engine: fields.optional("engine").map(|_| fields.chosen("engine")).transpose()?,
        engine_version: fields.optional("engine_version"),
        state: ["push", "new"].contains(&fields.text("existing")).then_some(StateMode::Managed),
        new: fields.text("existing") == "new",
        auto_apply: fields.is_on("auto_apply"),
        self_sign_off: fields.is_on("self_sign_off"),
        stateful: fields.lines("stateful"),
        labels: fields.words("labels"),
        plan_ttl_seconds: fields.optional("plan_ttl").map(|_| seconds(fields, "plan_ttl")).transpose()?,
        pool: fields.optional("pool"),
        apply_pool: fields.optional("apply_pool"),
    })
}

fn change(fields: &Fields) -> Result<WorkspaceChange> {
    Ok(WorkspaceChange {
        repo: fields.edited("repo", Fields::trimmed),
        dir: fields.edited("dir", Fields::trimmed),
        branch: fields.edited("branch", Fields::trimmed),
        engine: fields.edited("engine", Fields::chosen).transpose()?,
        engine_version: fields.edited("engine_version", Fields::trimmed),
        new: fields.edited("new", Fields::is_on),
        auto_apply: fields.edited("auto_apply", Fields::is_on),
        self_sign_off: fields.edited("self_sign_off", Fields::is_on),
        labels: fields.edited("labels", Fields::words),
        plan_ttl_seconds: fields.edited("plan_ttl", seconds).transpose()?,
        ..WorkspaceChange::default()
    })
}

fn seconds(fields: &Fields, name: &str) -> Result<u32> {
    let text = fields.text(name).trim();
    fields::seconds(text)
        .ok_or_else(|| Error::Invalid(format!("{text:?} is not a length of time. Give one such as 12 hours or 2d.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_of_time_is_read_as_the_page_writes_it() {
        let read = |text: &str| seconds(&Fields::parse(format!("ttl={text}").as_bytes()), "ttl").ok();
        for length in [1, 90, 5_400, 43_200, 86_400, 172_800] {
            assert_eq!(read(&ui::duration(&length)), Some(length));
        }
        assert_eq!(["2d", "", "12", "soon", "999 years"].map(read), [Some(172_800), None, None, None, None]);
    }
}
