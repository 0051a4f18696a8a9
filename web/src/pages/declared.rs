//! Pasting a declarative file, seeing its changes and making them.

use actix_web::HttpResponse;
use actix_web::http::header::{ContentDisposition, ContentType};
use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::declared::{FILE_NAME, MakeSync, PlanSync, SyncAction, SyncPlan, SyncRoute};

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

const EXCERPT_CHARS: usize = 120;

#[derive(Template)]
#[template(path = "declared.html")]
struct SyncPage {
    frame: Frame,
    forms: Forms,
    file: String,
    plan: Option<SyncPlan>,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/sync", show),
        get("/orgs/{org}/sync/file", download),
        post("/orgs/{org}/sync/plan", plan),
        post("/orgs/{org}/sync", make),
    ]
}

async fn show(visit: Visit<Member>) -> Reply {
    let file = match visit.fields.optional("present") {
        Some(_) => visit.control.sync_export(visit.actor()).await?.file,
        None => String::new(),
    };
    page(&visit, file, Ok(None)).await
}

async fn download(visit: Visit<Member>) -> Reply {
    let file = visit.control.sync_export(visit.actor()).await?.file;
    let attachment = ContentDisposition::attachment(FILE_NAME);
    Ok(HttpResponse::Ok().content_type(ContentType::plaintext()).insert_header(attachment).body(file))
}

async fn plan(visit: Visit<Member>) -> Reply {
    let file = visit.fields.text("file").to_owned();
    let asked = PlanSync { file: file.clone(), check: visit.fields.optional("check").is_some() };
    let plan = visit.control.sync_plan(visit.actor(), asked).await;
    page(&visit, file, plan.map(Some)).await
}

async fn make(visit: Visit<Member>) -> Reply {
    let (file, digest) = (visit.fields.text("file").to_owned(), visit.fields.text("digest").to_owned());
    let made = visit.control.sync_make(visit.actor(), MakeSync { file: file.clone(), digest }).await;
    page(&visit, file, made.map(Some)).await
}

async fn page(visit: &Visit<Member>, file: String, result: Result<Option<SyncPlan>, Error>) -> Reply {
    let (plan, refusal) = result.map_or_else(|refusal| (None, Some(refusal)), |plan| (plan, None));
    let frame = Frame::load(visit, Section::Workspaces).await?;
    let page = SyncPage { frame, forms: Forms::new(visit, refusal), file, plan };
    reply::page(page.forms.status(), &page)
}

impl SyncPage {
    /// A text area has no line numbers, so a mistake shows its line.
    fn excerpt(&self, line: &usize) -> String {
        self.file.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim().chars().take(EXCERPT_CHARS).collect()
    }
}
