//! What surrounds a page's own content: the navigation, and the state of its forms.

use std::cell::Cell;

use actix_web::HttpMessage;
use actix_web::http::StatusCode;
use askama::Template;
use askama::filters::HtmlSafe;
use interlock_control::Error;

use crate::fields::Fields;
use crate::reply::{self, Failure};
use crate::visit::{Identity, Member, Visit};
use crate::{links, ui};

/// The navigation of an organization's pages.
pub struct Frame {
    pub person: String,
    pub org: String,
    /// All of the person's organizations.
    pub orgs: Vec<String>,
    pub administers_installation: bool,
    pub links: links::Org,
    pub section: Section,
    /// The page's own address, which the browser does not show after a refusal.
    pub address: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Inbox,
    Workspaces,
    Pulls,
    Inventory,
    Drift,
    Runners,
    Requests,
    Audit,
    Settings,
}

/// The forms of one page. After a refusal, the one that was sent shows why, and keeps what was typed.
pub struct Forms {
    csrf_token: String,
    refusal: Option<Refusal>,
}

pub struct Refusal {
    pub message: String,
    status: StatusCode,
    fields: Fields,
    shown: Cell<bool>,
}

/// What every form begins with.
#[derive(Template)]
#[template(path = "ui/form_head.html")]
pub struct FormHead<'a> {
    csrf_token: &'a str,
    id: String,
    refusal: Option<&'a str>,
}

impl HtmlSafe for FormHead<'_> {}

impl Frame {
    pub async fn load(visit: &Visit<Member>, section: Section) -> Result<Frame, Failure> {
        let me = visit.control.me(&visit.who.caller).await?;
        Ok(Frame {
            person: me.name,
            administers_installation: me.administers_installation,
            org: visit.actor().org().to_owned(),
            orgs: me.orgs.into_iter().map(|org| org.name).collect(),
            links: visit.links(),
            section,
            address: links::return_address(&visit.request),
        })
    }
}

impl Forms {
    pub fn new<Who: Identity>(visit: &Visit<Who>, refusal: Option<Error>) -> Forms {
        if let Some(error) = &refusal {
            // For the audit event of the refusal.
            visit.request.extensions_mut().insert(error.clone());
        }
        let refusal =
            refusal.map(reply::disclose).map(|(status, message)| Refusal::new(status, message, &visit.fields));
        Forms { csrf_token: visit.csrf_token(), refusal }
    }

    pub fn status(&self) -> StatusCode {
        self.refusal.as_ref().map_or(StatusCode::OK, |refusal| refusal.status)
    }

    pub fn head(&self, form: &str) -> FormHead<'_> {
        let refusal = self.refusal_of(form).inspect(|refusal| refusal.shown.set(true));
        FormHead { csrf_token: &self.csrf_token, id: form.to_owned(), refusal: refusal.map(|r| r.message.as_str()) }
    }

    pub fn was_refused(&self, form: &str) -> bool {
        self.refusal_of(form).is_some()
    }

    pub fn typed(&self, form: &str, field: &str) -> &str {
        self.refusal_of(form).map_or("", |refusal| refusal.fields.text(field))
    }

    /// A refusal whose form is no longer on the page. The layout asks after every form has been rendered.
    pub fn stray_refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref().filter(|refusal| !refusal.shown.get())
    }

    fn refusal_of(&self, form: &str) -> Option<&Refusal> {
        self.refusal.as_ref().filter(|refusal| refusal.fields.text("form_id") == form)
    }
}

impl Refusal {
    fn new(status: StatusCode, message: String, fields: &Fields) -> Refusal {
        Refusal { message, status, fields: fields.clone(), shown: Cell::new(false) }
    }

    pub fn typed_texts(&self) -> Vec<String> {
        ["confirm", "reason", "text", "replace", "target"]
            .into_iter()
            .filter_map(|name| self.fields.optional(name))
            .collect()
    }
}
