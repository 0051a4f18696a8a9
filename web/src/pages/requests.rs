//! Changes that wait for a second person, and those that were decided.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::{Request, RequestQuery, RequestStatus};

use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

const RECENT: u64 = 100;
const MOST: u64 = 1000;

#[derive(Template)]
#[template(path = "requests.html")]
struct RequestsPage {
    frame: Frame,
    forms: Forms,
    pending: Vec<Request>,
    decided: Vec<Request>,
    has_older: bool,
}

pub async fn list(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

pub async fn confirm(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.request_approve(visit.actor(), visit.param("request")).await).await
}

pub async fn reject(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.request_reject(visit.actor(), visit.param("request")).await).await
}

pub async fn pending(visit: &Visit<Member>) -> Result<Vec<Request>, Error> {
    let query = RequestQuery { limit: Some(MOST), ..RequestQuery::default() };
    visit.control.requests(visit.actor(), &query).await
}

async fn answer(visit: &Visit<Member>, result: Result<Request, Error>) -> Reply {
    match result {
        Ok(request) => reply::redirect(&visit.links().request(&request.id)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let limit = if visit.fields.is_on("all") { MOST } else { RECENT };
    let query = RequestQuery { all: true, status: None, limit: Some(limit), skip: None };
    let mut decided = visit.control.requests(visit.actor(), &query).await?;
    let has_older = limit == RECENT && decided.len() as u64 == limit;
    decided.retain(|request| request.status != RequestStatus::Pending);
    let page = RequestsPage {
        frame: Frame::load(visit, Section::Requests).await?,
        forms: Forms::new(visit, refusal),
        pending: pending(visit).await?,
        decided,
        has_older,
    };
    reply::page(page.forms.status(), &page)
}
