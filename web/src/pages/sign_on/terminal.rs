//! Confirming the code that `interlock login` shows.

use askama::Template;
use interlock_control::{Caller, Error};
use interlock_protocol::api::sign_on::WaitingTerminal;

use crate::frame::Forms;
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::Visit;

pub fn routes() -> Vec<Route> {
    vec![get("/terminal", ask), post("/terminal", answer)]
}

enum Stage {
    Asking,
    Checking(WaitingTerminal),
    LetIn,
    Refused,
}

#[derive(Template)]
#[template(path = "sign_on/terminal.html")]
struct TerminalPage<'a> {
    forms: Forms,
    person: &'a str,
    stage: Stage,
}

async fn ask(visit: Visit<Caller>) -> Reply {
    render(&visit, Stage::Asking, None)
}

async fn answer(visit: Visit<Caller>) -> Reply {
    let (control, caller, code, origin) = (&visit.control, &visit.who, visit.fields.text("code"), &visit.origin());
    let stage = match visit.fields.text("decision") {
        "let-in" => control.terminal_decide(caller, code, true, origin).await.map(|()| Stage::LetIn),
        "refuse" => control.terminal_decide(caller, code, false, origin).await.map(|()| Stage::Refused),
        _ => control.terminal_waiting(caller, code, origin).await.map(Stage::Checking),
    };
    match stage {
        Ok(stage) => render(&visit, stage, None),
        Err(refusal @ Error::StaleSignIn(_)) => super::confirm_first(&visit, caller, refusal),
        Err(refusal) => render(&visit, Stage::Asking, Some(refusal)),
    }
}

fn render(visit: &Visit<Caller>, stage: Stage, refusal: Option<Error>) -> Reply {
    let page = TerminalPage { forms: Forms::new(visit, refusal), person: visit.who.name(), stage };
    reply::page(page.forms.status(), &page)
}
