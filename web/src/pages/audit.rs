//! The audit log's pages.

mod guards;
mod proof;
mod reports;
mod search;
mod streams;

use actix_web::http::header::ContentDisposition;
use actix_web::{HttpResponse, HttpResponseBuilder};
use askama::Template;
use askama::filters::HtmlSafe;
use interlock_control::Error;
use interlock_rules::access::Permission;

use super::Cursor;
use crate::fields::Fields;
use crate::frame::Forms;
use crate::links;
use crate::reply::Failure;
use crate::routes::{Route, get, post};
use crate::visit::{Member, Visit};

const ROWS_PER_PAGE: usize = 50;

/// Each with its path below the audit pages, and what it takes in the whole organization.
const TABS: [(&str, &str, Option<Permission>); 6] = [
    ("Who destroyed it", "", None),
    ("All events", "/events", None),
    ("Overrides", "/overrides", None),
    ("Reports", "/reports", None),
    ("Proof", "/proof", Some(Permission::Read)),
    ("Streams", "/streams", Some(Permission::Administer)),
];

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/audit", search::destroyed),
        get("/orgs/{org}/audit/events", search::events),
        get("/orgs/{org}/audit/resource", guards::life),
        get("/orgs/{org}/audit/overrides", guards::overrides),
        get("/orgs/{org}/audit/reports", reports::show),
        get("/orgs/{org}/audit/reports/{report}/csv", reports::csv),
        get("/orgs/{org}/audit/proof", proof::show),
        get("/orgs/{org}/audit/export", proof::export),
        get("/orgs/{org}/audit/checkpoint", proof::checkpoint),
        get("/orgs/{org}/audit/streams", streams::list),
        post("/orgs/{org}/audit/streams", streams::add),
        post("/orgs/{org}/audit/streams/{stream}/retry", streams::retry),
        post("/orgs/{org}/audit/streams/{stream}/remove", streams::remove),
    ]
}

/// The heading and the tabs.
#[derive(Template)]
#[template(path = "audit/head.html")]
struct Head {
    /// Label, address, and whether it is this page.
    tabs: Vec<(&'static str, String, bool)>,
}

impl HtmlSafe for Head {}

impl Head {
    fn of(visit: &Visit<Member>, current: &str) -> Head {
        let open = TABS.into_iter().filter(|(_, _, needs)| needs.is_none_or(|needs| visit.actor().allows(needs)));
        Head { tabs: open.map(|(label, path, _)| (label, visit.links().audit() + path, path == current)).collect() }
    }
}

impl links::Org {
    /// The page of a resource's whole life.
    pub fn life(&self, workspace: &str, address: &str) -> String {
        links::with_query(&format!("{}/resource", self.audit()), &[("workspace", workspace), ("address", address)])
    }
}

fn cursor(fields: &Fields) -> Result<Cursor, Failure> {
    Ok(Cursor { before: fields.number("before")?, size: ROWS_PER_PAGE })
}

/// A filter that cannot be used is told above its form, which keeps what was typed.
fn answered<T: Default>(visit: &Visit<Member>, answer: Result<T, Error>) -> Result<(T, Forms), Failure> {
    match answer {
        Ok(rows) => Ok((rows, Forms::new(visit, None))),
        Err(error @ (Error::Invalid(_) | Error::NotFound(_))) => Ok((T::default(), Forms::new(visit, Some(error)))),
        Err(error) => Err(error.into()),
    }
}

/// An address below the audit pages that keeps some of the visit's fields, and has one more.
fn keeping(visit: &Visit<Member>, path: &str, kept: &[&str], more: (&str, &str)) -> String {
    let pairs: Vec<(&str, &str)> = kept.iter().map(|name| (*name, visit.fields.text(name))).chain([more]).collect();
    links::with_query(&(visit.links().audit() + path), &pairs)
}

fn download(visit: &Visit<Member>, name: &str, content_type: &str) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type(content_type)
        .insert_header(ContentDisposition::attachment(format!("{}-{name}", visit.actor().org())));
    response
}
