//! A workspace's outputs, and who reads them.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::outputs::{NewShare, Outputs};

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "outputs/page.html")]
struct OutputsPage {
    frame: Frame,
    forms: Forms,
    shown: Outputs,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/outputs", show),
        post("/orgs/{org}/workspaces/{workspace}/outputs/share", share),
        post("/orgs/{org}/workspaces/{workspace}/outputs/unshare", unshare),
    ]
}

async fn show(visit: Visit<Member>) -> Reply {
    page(&visit, None).await
}

async fn share(visit: Visit<Member>) -> Reply {
    let (reader, new) =
        (visit.fields.text("reader").trim(), NewShare { queue_plans: visit.fields.optional("queue_plans").is_some() });
    back(&visit, visit.control.outputs_share(visit.actor(), visit.param("workspace"), reader, new).await.err()).await
}

async fn unshare(visit: Visit<Member>) -> Reply {
    let reader = visit.fields.text("reader");
    back(&visit, visit.control.outputs_unshare(visit.actor(), visit.param("workspace"), reader).await.err()).await
}

async fn back(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    match refusal {
        // The page itself is found. It is the form that names no workspace.
        Some(Error::NotFound(message)) => page(visit, Some(Error::Invalid(message))).await,
        Some(refusal) => page(visit, Some(refusal)).await,
        None => reply::redirect(&format!("{}/outputs", visit.links().workspace(visit.param("workspace")))),
    }
}

async fn page(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let page = OutputsPage {
        shown: visit.control.outputs(visit.actor(), visit.param("workspace")).await?,
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
    };
    reply::page(page.forms.status(), &page)
}
