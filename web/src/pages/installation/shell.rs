//! The layout of the pages below `/admin`, and who gets to see them.

use std::fmt::Display;

use actix_web::HttpRequest;
use askama::Template;
use interlock_control::installation::Admin;
use interlock_control::{Caller, Control, Error};
use strum::IntoEnumIterator;

use crate::frame::Forms;
use crate::pages::settings::form::Form;
use crate::pages::settings::notice::Notice;
use crate::reply::{self, Failure, Reply};
use crate::ui;
use crate::visit::{Identity, Visit};

/// It displays as its part of the address.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum AdminArea {
    Orgs,
    Pools,
    Quotas,
    Addresses,
    Keys,
    Administrators,
    Audit,
}

pub struct AdminShell<'a> {
    visit: &'a Visit<Admin>,
    forms: Forms,
}

#[derive(Template)]
#[template(path = "admin/layout.html")]
struct Layout<'a> {
    person: &'a str,
    forms: &'a Forms,
    notice: Notice,
    areas: Vec<AdminArea>,
    current: AdminArea,
    content: String,
}

impl Identity for Admin {
    const MAX_FORM_BYTES: usize = Caller::MAX_FORM_BYTES;

    async fn identify(control: &Control, request: &HttpRequest) -> Result<Self, Failure> {
        Ok(control.admin(&Caller::identify(control, request).await?).await?)
    }

    fn csrf_token(&self, control: &Control) -> String {
        control.csrf_token(self.caller())
    }
}

impl<'a> AdminShell<'a> {
    pub fn new(visit: &'a Visit<Admin>, refusal: Option<Error>) -> AdminShell<'a> {
        AdminShell { visit, forms: Forms::new(visit, refusal) }
    }

    pub fn form(&self, id: impl Display) -> Form<'_> {
        Form::new(&self.forms, id)
    }

    pub fn person(&self) -> &str {
        self.visit.who.name()
    }

    pub async fn show(&self, current: AdminArea, content: &impl Template) -> Reply {
        let layout = Layout {
            person: self.person(),
            forms: &self.forms,
            notice: Notice::of_outcome(&self.visit.fields),
            areas: AdminArea::iter().collect(),
            current,
            content: content.render().map_err(Failure::internal)?,
        };
        reply::page(self.forms.status(), &layout)
    }
}

impl AdminArea {
    pub fn address(self) -> String {
        format!("/admin/{self}")
    }

    fn title(self) -> &'static str {
        match self {
            AdminArea::Orgs => "Organizations",
            AdminArea::Pools => "Shared pools",
            AdminArea::Quotas => "Quotas",
            AdminArea::Addresses => "Allowed addresses",
            AdminArea::Keys => "Keys",
            AdminArea::Administrators => "Administrators",
            AdminArea::Audit => "Audit log",
        }
    }

    fn icon(self) -> &'static str {
        match self {
            AdminArea::Orgs => "data",
            AdminArea::Pools => "swap",
            AdminArea::Quotas => "stop",
            AdminArea::Addresses => "arrow",
            AdminArea::Keys => "lock",
            AdminArea::Administrators => "person",
            AdminArea::Audit => "search",
        }
    }

    fn purpose(self) -> &'static str {
        match self {
            AdminArea::Orgs => "How much each one uses. What is inside an organization is shown only to its members.",
            AdminArea::Pools => "Runners that serve every organization.",
            AdminArea::Quotas => "How much of the installation one organization may take.",
            AdminArea::Addresses => "Private hosts that every organization may reach. Public ones need no entry.",
            AdminArea::Keys => "Each can be rotated while the server serves. No key itself is ever shown.",
            AdminArea::Administrators => "They run the installation. The role opens no organization.",
            AdminArea::Audit => "What administrators did. Each organization has a log of its own.",
        }
    }
}
