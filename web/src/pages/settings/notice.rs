//! What a page says about the form that led to it.
//!
//! The address carries only a keyword or a request's id, so a link cannot put words into Interlock's mouth.

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_protocol::api::{Changed, Request, RequestStatus};
use strum::EnumMessage;

use crate::fields::Fields;

use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

#[derive(Clone, Copy, strum::AsRefStr, strum::EnumString, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    #[strum(message = "Saved.")]
    Saved,
    #[strum(message = "Removed.")]
    Removed,
    #[strum(message = "Revoked. It no longer works.")]
    Revoked,
    #[strum(message = "Fetched. Each branch that moved has a new run.")]
    Fetched,
    #[strum(message = "The forge answers. What it has missed is being sent.")]
    ForgeChecked,
    #[strum(message = "Saved. A plan that was waiting is now stale, and the next run uses the change.")]
    VariablesChanged,
    #[strum(message = "The workspace is created, and its first plan is queued. If its providers need credentials, \
                       add them under Variables and plan again.")]
    WorkspaceCreated,
    #[strum(message = "The workspace is deleted. Nothing was destroyed, and its state and audit events are kept.")]
    WorkspaceDeleted,
    #[strum(message = "The password is changed, and your other sign-ins have ended.")]
    PasswordChanged,
    #[strum(message = "The freeze is set.")]
    Frozen,
    #[strum(message = "The freeze is lifted.")]
    Lifted,
    #[strum(message = "The glass is open. Everything that you do with it is recorded, and someone else reviews it.")]
    GlassOpened,
    #[strum(message = "The glass is closed, and waits for someone else's review.")]
    GlassClosed,
    #[strum(message = "Your review is recorded.")]
    Reviewed,
}

#[derive(Default, Template)]
#[template(path = "settings/notice.html")]
pub struct Notice {
    message: Option<&'static str>,
    /// With its address.
    request: Option<(Request, String)>,
}

impl HtmlSafe for Notice {}

impl Notice {
    pub fn of_outcome(fields: &Fields) -> Notice {
        let outcome = fields.text("done").parse::<Outcome>().ok();
        Notice { message: outcome.and_then(|outcome| outcome.get_message()), request: None }
    }

    pub async fn load(visit: &Visit<Member>) -> Notice {
        Notice::of_outcome(&visit.fields).with_request(visit, visit.fields.optional("request")).await
    }

    /// A request that the reader cannot see leaves the page as it is.
    pub async fn with_request(self, visit: &Visit<Member>, id: Option<String>) -> Notice {
        let Some(id) = id else { return self };
        let request = visit.control.request(visit.actor(), &id).await.ok();
        Notice { request: request.map(|request| (request, visit.links().request(&id))), ..self }
    }

    pub fn names(&self, request: &Request) -> bool {
        self.request.as_ref().is_some_and(|(own, _)| own.id == request.id)
    }
}

impl Outcome {
    pub fn show_at(self, page: &str) -> Reply {
        redirect_with(page, "done", self.as_ref())
    }
}

pub fn show_request(id: &str, page: &str) -> Reply {
    redirect_with(page, "request", id)
}

/// Says that the change is made, or which request it waits for.
pub fn show_change(changed: &Changed, page: &str) -> Reply {
    match &changed.request {
        Some(id) => show_request(id, page),
        None => Outcome::Saved.show_at(page),
    }
}

/// Keywords and ids hold nothing that a query must escape.
fn redirect_with(page: &str, name: &str, value: &str) -> Reply {
    reply::redirect(&format!("{page}{}{name}={value}", if page.contains('?') { '&' } else { '?' }))
}
