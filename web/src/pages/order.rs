//! The workspaces that a workspace comes after.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::order::{SetOrder, WorkspaceOrder};

use super::run::actions;
use super::settings::{Outcome, Shell, Tab};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "order/page.html")]
struct OrderPage<'a> {
    shell: &'a Shell<'a>,
    url: String,
    order: WorkspaceOrder,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/order", show),
        post("/orgs/{org}/workspaces/{workspace}/order", set),
        post("/orgs/{org}/runs/{run}/skip-order", actions::skip_order),
    ]
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let set = SetOrder { after: visit.fields.words("after") };
    match visit.control.order_set(visit.actor(), visit.param("workspace"), set).await {
        Ok(_) => Outcome::Saved.show_at(&visit.tab(Tab::Order)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, shell) = (visit.workspace().await?, Shell::new(visit, refusal).await);
    let order = visit.control.order(visit.actor(), &workspace.name).await?;
    shell.in_workspace(&workspace, Tab::Order, &OrderPage { shell: &shell, url: visit.tab(Tab::Order), order }).await
}
