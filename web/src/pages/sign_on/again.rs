//! Holds a form while its sender shows again who they are, and then sends it on with all that was typed.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpMessage, HttpResponse};
use askama::Template;
use interlock_control::{Caller, Error};

use super::provider::Onward;
use crate::fields::Fields;
use crate::frame::Forms;
use crate::links;
use crate::pages::account::in_page_words;
use crate::reply::{self, Reply};
use crate::routes::{Route, post};
use crate::visit::{Identity, Visit};

/// The fields of every form that can be held.
const HELD: [&str; 8] = ["digest", "item", "confirm", "reason", "from", "code", "decision", "org"];

pub fn routes() -> Vec<Route> {
    vec![post("/account/again", sign_in_again)]
}

/// It only ever comes from a form of our own, so no link can put words into it.
struct Held {
    action: String,
    fields: Vec<(&'static str, String)>,
}

#[derive(Template)]
#[template(path = "sign_on/again.html")]
struct AgainPage<'a> {
    forms: Forms,
    caller: &'a Caller,
    held: Held,
}

#[derive(Template)]
#[template(path = "sign_on/resume.html")]
struct ResumePage {
    csrf_token: String,
    held: Held,
}

pub fn confirm_first<Who: Identity>(visit: &Visit<Who>, caller: &Caller, refusal: Error) -> Reply {
    // For the audit event of the refusal.
    visit.request.extensions_mut().insert(refusal);
    let held = Held { action: visit.request.path().to_owned(), ..Held::read(&visit.fields) };
    reply::page(StatusCode::FORBIDDEN, &AgainPage { forms: Forms::new(visit, None), caller, held })
}

/// A browser that is back from the provider has no form to send on, so the person sends it.
pub fn resume(held: &str, csrf_token: String) -> Reply {
    reply::page(StatusCode::OK, &ResumePage { csrf_token, held: Held::read(&Fields::parse(held.as_bytes())) })
}

async fn sign_in_again(visit: Visit<Caller>) -> Reply {
    let (control, caller, held) = (&visit.control, &visit.who, Held::read(&visit.fields));
    let refusal = if caller.is_from_provider() {
        match control.sso_sign_in_again(caller, &held.encoded(), &visit.origin()).await {
            Ok(url) => return reply::page(StatusCode::OK, &Onward { url }),
            Err(refusal) => refusal,
        }
    } else {
        match control.sign_in_again(caller, super::credentials(&visit.fields), &visit.origin()).await {
            // The browser sends the same form there.
            Ok(_) => {
                return Ok(HttpResponse::TemporaryRedirect().insert_header((header::LOCATION, held.action)).finish());
            }
            Err(refusal) => refusal,
        }
    };
    let forms = Forms::new(&visit, Some(in_page_words(refusal)));
    reply::page(forms.status(), &AgainPage { forms, caller, held })
}

impl Held {
    fn read(fields: &Fields) -> Held {
        Held {
            action: links::local(fields.text("resume")).unwrap_or("/").to_owned(),
            fields: HELD
                .into_iter()
                .flat_map(|name| fields.all(name).into_iter().map(move |value| (name, value)))
                .collect(),
        }
    }

    fn encoded(&self) -> String {
        let mut encoded = url::form_urlencoded::Serializer::new(String::new());
        encoded.append_pair("resume", &self.action).extend_pairs(&self.fields).finish()
    }

    fn is_signature(&self) -> bool {
        self.fields.iter().any(|(name, _)| *name == "digest")
    }

    /// What the person typed, with a label for each.
    fn typed(&self) -> Vec<(&'static str, &str)> {
        let labels = [("confirm", "Address"), ("reason", "Reason"), ("code", "Code"), ("org", "Organization")];
        let label = |name: &str| Some(labels.iter().find(|(field, _)| *field == name)?.1);
        self.fields.iter().filter_map(|(name, value)| Some((label(name)?, value.as_str()))).collect()
    }
}
