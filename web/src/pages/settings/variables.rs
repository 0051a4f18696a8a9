//! A workspace's variables. A secret's value can be replaced, and never read.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::{Phase, SetVariable, Variable, VariableQuery};
use interlock_rules::access::Permission;

use super::notice::Outcome;
use super::shell::{Shell, Tab, standing};
use crate::fields::Fields;
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::visit::{Member, Visit};
use crate::{links, ui};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/variables", list),
        post("/orgs/{org}/workspaces/{workspace}/variables/set", set),
        post("/orgs/{org}/workspaces/{workspace}/variables/remove", remove),
    ]
}

#[derive(Template)]
#[template(path = "workspace/variables.html")]
struct Variables<'a> {
    shell: &'a Shell<'a>,
    url: String,
    workspace_url: String,
    variables: &'a [Variable],
    /// The one whose row is open as a form.
    editing: &'a str,
    /// A value that was sent may be shown again.
    is_plain: bool,
    may_change: bool,
    may_start_runs: bool,
}

async fn list(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let result = async {
        let set = SetVariable {
            value: typed_value(fields.text("value")).to_owned(),
            env: fields.is_on("env"),
            secret: !is_plain(fields),
            phase: phase(fields)?,
        };
        visit.control.variable_set(visit.actor(), visit.param("workspace"), &fields.trimmed("key"), set).await
    };
    answer(&visit, result.await.map(drop)).await
}

async fn remove(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let result = async {
        let which = VariableQuery { forget: fields.is_on("forget"), env: fields.is_on("env"), phase: phase(fields)? };
        visit.control.variable_remove(visit.actor(), visit.param("workspace"), &fields.trimmed("key"), &which).await
    };
    answer(&visit, result.await.map(drop)).await
}

async fn answer(visit: &Visit<Member>, result: Result<()>) -> Reply {
    match result {
        Ok(()) => Outcome::VariablesChanged.show_at(&visit.tab(Tab::Variables)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, fields) = (visit.workspace().await?, &visit.fields);
    let mut variables = visit.control.variables(visit.actor(), &workspace.name).await?;
    variables.sort_by(|a, b| a.key.cmp(&b.key));
    let replaces_secret = variables.iter().any(|variable| variable.secret && variable.key == fields.trimmed("key"));
    let is_refused = refusal.is_some();
    let shell = Shell::new(visit, refusal).await;
    let page = Variables {
        shell: &shell,
        url: visit.tab(Tab::Variables),
        workspace_url: visit.tab(Tab::Runs),
        variables: &variables,
        editing: fields.text("edit"),
        is_plain: !is_refused || (is_plain(fields) && !replaces_secret),
        may_change: standing(workspace.role).allows(Permission::Administer),
        may_start_runs: standing(workspace.role).allows(Permission::Operate),
    };
    shell.in_workspace(&workspace, Tab::Variables, &page).await
}

impl Variables<'_> {
    /// A key can be both an input and an environment variable, and can have a value for each phase.
    fn id(&self, variable: &Variable) -> String {
        format!("{}.{}.{}", if variable.env { "env" } else { "input" }, self.phase(variable), variable.key)
    }

    fn phase(&self, variable: &Variable) -> String {
        variable.phase.map(|phase| phase.to_string()).unwrap_or_default()
    }

    fn edit_url(&self, variable: &Variable) -> String {
        links::with_query(&self.url, &[("edit", &self.id(variable))]) + "#edit"
    }

    fn of_kind(&self, env: bool) -> Vec<&Variable> {
        self.variables.iter().filter(|variable| variable.env == env).collect()
    }
}

/// A form that does not say is taken to hold a secret.
fn is_plain(fields: &Fields) -> bool {
    fields.text("visibility") == "plain"
}

fn phase(fields: &Fields) -> Result<Option<Phase>> {
    fields.optional("phase").map(|_| fields.chosen("phase")).transpose()
}

/// The line break that comes along with a pasted credential would spoil it. One that ends a key of several lines stays.
fn typed_value(text: &str) -> &str {
    Some(text.trim_end_matches('\n')).filter(|line| !line.contains('\n')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_line_loses_its_line_breaks() {
        assert_eq!(["key\n\n", " key ", "BEGIN\nEND\n", ""].map(typed_value), ["key", " key ", "BEGIN\nEND\n", ""]);
    }
}
