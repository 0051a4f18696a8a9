//! What a workspace watches, and its patterns.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::triggers::{Patterns, Triggers};

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

const FORM: &str = "patterns";

#[derive(Template)]
#[template(path = "triggers/page.html")]
struct TriggersPage {
    frame: Frame,
    forms: Forms,
    shown: Triggers,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/workspaces/{workspace}/triggers", show),
        post("/orgs/{org}/workspaces/{workspace}/triggers", set),
    ]
}

impl TriggersPage {
    /// What was typed into a refused form, or else what is stored.
    fn filled(&self, field: &str) -> String {
        match field {
            _ if self.forms.was_refused(FORM) => self.forms.typed(FORM, field).to_owned(),
            "paths" => self.shown.patterns.paths.join("\n"),
            _ => self.shown.patterns.ignore.join("\n"),
        }
    }

    fn is_always(&self) -> bool {
        if self.forms.was_refused(FORM) {
            !self.forms.typed(FORM, "always").is_empty()
        } else {
            self.shown.patterns.always
        }
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    page(&visit, None).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let (fields, workspace) = (&visit.fields, visit.param("workspace"));
    let always = fields.optional("always").is_some();
    let patterns = Patterns { paths: fields.lines("paths"), ignore: fields.lines("ignore"), always };
    match visit.control.triggers_set(visit.actor(), workspace, patterns).await {
        Ok(_) => reply::redirect(&format!("{}/triggers", visit.links().workspace(workspace))),
        Err(refusal) => page(&visit, Some(refusal)).await,
    }
}

async fn page(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let page = TriggersPage {
        shown: visit.control.triggers(visit.actor(), visit.param("workspace")).await?,
        frame: Frame::load(visit, Section::Workspaces).await?,
        forms: Forms::new(visit, refusal),
    };
    reply::page(page.forms.status(), &page)
}
