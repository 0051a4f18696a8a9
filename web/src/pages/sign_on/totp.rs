//! Setting up an authenticator app, and what can be done with it afterwards.

use askama::Template;
use interlock_control::{Caller, Error, Result};
use interlock_protocol::api::sign_on::{OneTimeCode, RecoveryCodes, SignInMethods, TotpSetup};
use qrcode::QrCode;
use qrcode::render::svg;

use super::credentials;
use crate::frame::Forms;
use crate::pages::account::in_page_words;
use crate::pages::settings::Form;
use crate::reply::{self, Failure, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::Visit;

pub fn routes() -> Vec<Route> {
    vec![
        get("/account/totp", show),
        post("/account/totp", begin),
        post("/account/totp/confirm", confirm),
        post("/account/totp/recovery-codes", renew_recovery_codes),
        post("/account/totp/remove", remove),
    ]
}

enum Stage {
    AtRest,
    /// With its QR code.
    Setup(TotpSetup, String),
    Codes(RecoveryCodes),
}

#[derive(Template)]
#[template(path = "sign_on/totp.html")]
struct TotpPage {
    forms: Forms,
    methods: SignInMethods,
    stage: Stage,
}

async fn show(visit: Visit<Caller>) -> Reply {
    render(&visit, Stage::AtRest, None).await
}

async fn begin(visit: Visit<Caller>) -> Reply {
    match visit.control.totp_begin(&visit.who, credentials(&visit.fields), &visit.origin()).await {
        Ok(setup) => render(&visit, setting_up(setup)?, None).await,
        Err(refusal) => render(&visit, Stage::AtRest, Some(refusal)).await,
    }
}

async fn confirm(visit: Visit<Caller>) -> Reply {
    let code = OneTimeCode { one_time_code: visit.fields.trimmed("one_time_code") };
    let confirmed = visit.control.totp_confirm(&visit.who, code).await;
    match (confirmed, visit.control.totp_setup_again(&visit.who, visit.fields.text("secret")).await?) {
        (Err(refusal), Some(setup)) => render(&visit, setting_up(setup)?, Some(refusal)).await,
        (codes, _) => show_codes(&visit, codes).await,
    }
}

async fn renew_recovery_codes(visit: Visit<Caller>) -> Reply {
    let given = credentials(&visit.fields);
    show_codes(&visit, visit.control.totp_renew_recovery_codes(&visit.who, given, &visit.origin()).await).await
}

async fn remove(visit: Visit<Caller>) -> Reply {
    match visit.control.totp_remove(&visit.who, credentials(&visit.fields), &visit.origin()).await {
        Ok(_) => reply::redirect("/account/totp"),
        Err(refusal) => render(&visit, Stage::AtRest, Some(refusal)).await,
    }
}

async fn show_codes(visit: &Visit<Caller>, codes: Result<RecoveryCodes>) -> Reply {
    match codes {
        Ok(codes) => render(visit, Stage::Codes(codes), None).await,
        Err(refusal) => render(visit, Stage::AtRest, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Caller>, stage: Stage, refusal: Option<Error>) -> Reply {
    let methods = visit.control.sign_in_methods(&visit.who).await?;
    let page = TotpPage { forms: Forms::new(visit, refusal.map(in_page_words)), methods, stage };
    reply::page(page.forms.status(), &page)
}

/// The picture stands in the page, so that the secret is in no address.
fn setting_up(setup: TotpSetup) -> Result<Stage, Failure> {
    let document = QrCode::new(&setup.url).map_err(Failure::internal)?.render::<svg::Color<'_>>().build();
    let element = document[document.find("<svg").unwrap_or(0)..].to_owned();
    Ok(Stage::Setup(setup, element))
}

impl TotpPage {
    fn form(&self, id: &str) -> Form<'_> {
        Form::new(&self.forms, id)
    }
}
