//! Variables that workspaces share.

pub(super) mod editor;

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::variable_sets::{NewVariableSet, VariableSet, VariableSetChange};

use self::editor::{Editor, sent_removal, sent_value};
use super::settings::{Area, Outcome, Shell, Tab};
use crate::fields::Fields;
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/variable-sets", list),
        post("/orgs/{org}/settings/new-variable-set", create),
        get("/orgs/{org}/settings/variable-sets/{set}", show),
        post("/orgs/{org}/settings/variable-sets/{set}/update", update),
        post("/orgs/{org}/settings/variable-sets/{set}/set", set_variable),
        post("/orgs/{org}/settings/variable-sets/{set}/remove", remove_variable),
        post("/orgs/{org}/settings/variable-sets/{set}/delete", delete),
    ]
}

#[derive(Template)]
#[template(path = "variables/sets.html")]
struct Sets<'a> {
    shell: &'a Shell<'a>,
    sets: Vec<VariableSet>,
}

#[derive(Template)]
#[template(path = "variables/set.html")]
struct OneSet<'a> {
    shell: &'a Shell<'a>,
    url: &'a str,
    set: &'a VariableSet,
    editor: Editor<'a>,
}

async fn list(visit: Visit<Member>) -> Reply {
    render_list(&visit, None).await
}

async fn create(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let created = async {
        let new = NewVariableSet {
            name: fields.trimmed("name"),
            description: fields.optional("description"),
            labels: fields.words("labels"),
            everywhere: fields.is_on("everywhere"),
            priority: priority(fields, "priority")?,
        };
        visit.control.variable_set_create(visit.actor(), new).await
    };
    match created.await {
        Ok(set) => Outcome::Saved.show_at(&address(&visit, &set.name)),
        Err(refusal) => render_list(&visit, Some(refusal)).await,
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn update(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let updated = async {
        let change = VariableSetChange {
            description: fields.edited("description", Fields::trimmed),
            labels: fields.edited("labels", Fields::words),
            everywhere: fields.edited("everywhere", Fields::is_on),
            priority: fields.edited("priority", priority).transpose()?,
        };
        visit.control.variable_set_update(visit.actor(), visit.param("set"), change).await
    };
    answer(&visit, updated.await, Outcome::Saved).await
}

async fn set_variable(visit: Visit<Member>) -> Reply {
    let (set, key) = (visit.param("set"), visit.fields.trimmed("key"));
    let result =
        async { visit.control.shared_variable_set(visit.actor(), set, &key, sent_value(&visit.fields)?).await };
    answer(&visit, result.await, Outcome::VariablesChanged).await
}

async fn remove_variable(visit: Visit<Member>) -> Reply {
    let (set, key) = (visit.param("set"), visit.fields.trimmed("key"));
    let result =
        async { visit.control.shared_variable_remove(visit.actor(), set, &key, &sent_removal(&visit.fields)?).await };
    answer(&visit, result.await, Outcome::VariablesChanged).await
}

async fn delete(visit: Visit<Member>) -> Reply {
    match visit.control.variable_set_delete(visit.actor(), visit.param("set")).await {
        Ok(_) => Outcome::Removed.show_at(&visit.links().area(Area::VariableSets)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn answer(visit: &Visit<Member>, result: Result<VariableSet>, outcome: Outcome) -> Reply {
    match result {
        Ok(set) => outcome.show_at(&address(visit, &set.name)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render_list(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let mut sets = visit.control.variable_sets(visit.actor()).await?;
    sets.sort_by(|one, other| (other.priority, &one.name).cmp(&(one.priority, &other.name)));
    let shell = Shell::new(visit, refusal).await;
    shell.as_area(Area::VariableSets, &Sets { shell: &shell, sets }).await
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let set = visit.control.variable_set_named(visit.actor(), visit.param("set")).await?;
    let (shell, url) = (Shell::new(visit, refusal).await, address(visit, &set.name));
    let editor = Editor::new(&shell, &visit.fields, url.clone(), set.variables.clone(), shell.administers());
    let page = OneSet { shell: &shell, url: &url, set: &set, editor };
    shell.in_settings(Area::VariableSets, &set.name, url.clone(), &page).await
}

fn address(visit: &Visit<Member>, set: &str) -> String {
    format!("{}/{set}", visit.links().area(Area::VariableSets))
}

fn priority(fields: &Fields, name: &str) -> Result<i32> {
    let refusal = |_| Error::Invalid("The priority must be a whole number, such as 0 or 10.".to_owned());
    fields.optional(name).map_or(Ok(0), |text| text.parse().map_err(refusal))
}
