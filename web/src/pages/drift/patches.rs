//! Patches that adopt or ignore drift: shown first, and downloaded as the decision.

use actix_web::HttpResponse;
use actix_web::http::header::{ContentDisposition, ContentType};
use askama::Template;
use interlock_control::drift::patches::PatchFor;
use interlock_protocol::api::drift::patches::{DriftPatch, Remedy};

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "drift/patch.html")]
struct PatchPage<'a> {
    frame: Frame,
    forms: Forms,
    made: DriftPatch,
    address: &'a str,
}

pub fn routes() -> Vec<Route> {
    let paths = [
        "/orgs/{org}/drift/records/{record}/adopt",
        "/orgs/{org}/drift/records/{record}/ignore",
        "/orgs/{org}/runs/{run}/adopt",
    ];
    paths.into_iter().flat_map(|path| [get(path, show), post(path, take)]).collect()
}

fn subject(visit: &Visit<Member>) -> PatchFor<'_> {
    let remedy = if visit.request.path().ends_with("/ignore") { Remedy::Ignore } else { Remedy::Adopt };
    match visit.request.match_info().get("run") {
        Some(run) => PatchFor::Run(run),
        None => PatchFor::Records(visit.param("record"), &[], remedy),
    }
}

async fn show(visit: Visit<Member>) -> Reply {
    let page = PatchPage {
        made: visit.control.drift_patch(visit.actor(), subject(&visit)).await?,
        frame: Frame::load(&visit, Section::Drift).await?,
        forms: Forms::new(&visit, None),
        address: visit.request.path(),
    };
    reply::page(page.forms.status(), &page)
}

async fn take(visit: Visit<Member>) -> Reply {
    let made = visit.control.drift_take_patch(visit.actor(), subject(&visit)).await?;
    if made.patch.is_empty() {
        return reply::redirect(subject_page(visit.request.path()));
    }
    let file = ContentDisposition::attachment(file_name(&made));
    Ok(HttpResponse::Ok().content_type(ContentType::plaintext()).insert_header(file).body(made.patch))
}

/// That of the record or the run.
fn subject_page(address: &str) -> &str {
    address.rsplit_once('/').map_or(address, |(page, _)| page)
}

fn file_name(made: &DriftPatch) -> String {
    format!("{}-{}.patch", made.workspace, made.remedy)
}

impl PatchPage<'_> {
    /// Each with the element that shows it.
    fn lines(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let mut in_hunk = false;
        self.made.patch.lines().filter_map(move |line| {
            in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
            match (in_hunk, line.as_bytes().first()) {
                (false, _) => line.strip_prefix("+++ ").map(|file| ("em", file)),
                (true, Some(b'+')) => Some(("ins", line)),
                (true, Some(b'-')) => Some(("del", line)),
                (true, Some(b'@')) => Some(("em", line)),
                (true, _) => Some(("span", line)),
            }
        })
    }
}
