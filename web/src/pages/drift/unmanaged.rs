//! Objects that exist and that no workspace manages.

use actix_web::HttpRequest;
use askama::Template;
use interlock_control::{Control, Error};
use interlock_protocol::api::drift::unmanaged::{MAX_LISTING_BYTES, NewIgnorePattern, Unmanaged, UnmanagedObject};
use interlock_rules::access::Permission;

use crate::frame::{Forms, Frame, Section};
use crate::plan::Window;
use crate::reply::{self, Failure, Reply};
use crate::routes::{Route, get, post};
use crate::visit::{Identity, Member, Visit};
use crate::{links, ui};

const ROWS_PER_PAGE: usize = 200;

#[derive(Template)]
#[template(path = "drift/unmanaged.html")]
struct UnmanagedPage {
    frame: Frame,
    forms: Forms,
    found: Unmanaged,
    rows: Vec<UnmanagedObject>,
    window: Window,
    /// Whose objects are in view, instead of those that no pattern ignores.
    ignored_by: Option<String>,
    may_load: bool,
    may_ignore: bool,
}

/// A member who may load a listing. That is checked before the body is read.
struct Loader(Member);

impl Identity for Loader {
    const MAX_FORM_BYTES: usize = MAX_LISTING_BYTES;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure> {
        let member = Member::identify(control, request).await?;
        member.actor.require(Permission::Operate)?;
        Ok(Loader(member))
    }

    fn csrf_token(&self, control: &Control) -> String {
        self.0.csrf_token(control)
    }
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/drift/unmanaged", show),
        post("/orgs/{org}/drift/unmanaged/load", load),
        post("/orgs/{org}/drift/unmanaged/remove", remove),
        post("/orgs/{org}/drift/unmanaged/ignore", ignore),
        post("/orgs/{org}/drift/unmanaged/unignore", unignore),
    ]
}

async fn show(visit: Visit<Member>) -> Reply {
    page(&visit, None).await
}

async fn load(Visit { control, who, fields, request }: Visit<Loader>) -> Reply {
    let visit = Visit { control, who: who.0, fields, request };
    let (name, file) = (visit.fields.text("name").trim(), visit.fields.file("file"));
    back(&visit, visit.control.listing_load(visit.actor(), name, file).await).await
}

async fn remove(visit: Visit<Member>) -> Reply {
    back(&visit, visit.control.listing_remove(visit.actor(), visit.fields.text("name")).await).await
}

async fn ignore(visit: Visit<Member>) -> Reply {
    let [pattern, reason] = ["pattern", "reason"].map(|name| visit.fields.text(name).to_owned());
    back(&visit, visit.control.unmanaged_ignore(visit.actor(), NewIgnorePattern { pattern, reason }).await).await
}

async fn unignore(visit: Visit<Member>) -> Reply {
    back(&visit, visit.control.unmanaged_unignore(visit.actor(), visit.fields.text("pattern")).await).await
}

async fn back(visit: &Visit<Member>, done: Result<(), Error>) -> Reply {
    match done {
        Ok(()) => reply::redirect(&address(&visit.links())),
        // The page itself is found.
        Err(Error::NotFound(message)) => page(visit, Some(Error::Invalid(message))).await,
        Err(refusal) => page(visit, Some(refusal)).await,
    }
}

async fn page(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (mut found, ignored_by) = (visit.control.unmanaged(visit.actor()).await?, visit.fields.optional("ignored_by"));
    let mut rows = std::mem::take(&mut found.objects);
    rows.retain(|object| object.ignored_by == ignored_by);
    let (url, pattern) = (address(&visit.links()), ignored_by.as_deref().unwrap_or_default());
    let link = |page: usize| links::with_query(&url, &[("ignored_by", pattern), ("page", &page.to_string())]);
    let page = UnmanagedPage {
        window: Window::cut(&mut rows, ROWS_PER_PAGE, visit.fields.number("page")?.unwrap_or(1), link),
        frame: Frame::load(visit, Section::Drift).await?,
        forms: Forms::new(visit, refusal),
        may_load: visit.actor().allows(Permission::Operate),
        may_ignore: visit.actor().allows(Permission::Restrain),
        found,
        rows,
        ignored_by,
    };
    reply::page(page.forms.status(), &page)
}

fn address(links: &links::Org) -> String {
    format!("{}/unmanaged", links.drift())
}

impl UnmanagedPage {
    fn url(&self) -> String {
        address(&self.frame.links)
    }

    fn objects_of(&self, pattern: &str) -> String {
        links::with_query(&self.url(), &[("ignored_by", pattern)])
    }
}
