//! Readiness for recovery, and the escrow that it rests on.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::escrow::{Escrow, EscrowPlace, EscrowStatus, NewEscrow, Readiness};
use interlock_rules::access::Permission;
use interlock_rules::escrow::REHEARSAL_LASTS_DAYS;

use super::reason;
use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

const SET_FORM: &str = "set-escrow";

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/readiness", show),
        post("/orgs/{org}/readiness/escrow", set),
        post("/orgs/{org}/readiness/escrow/remove", remove),
        post("/orgs/{org}/readiness/escrow/retry", retry),
        post("/orgs/{org}/readiness/escrow/check", check),
    ]
}

#[derive(Template)]
#[template(path = "escrow/readiness.html")]
struct ReadinessPage {
    frame: Frame,
    forms: Forms,
    url: String,
    /// Those with gaps first.
    workspaces: Vec<Readiness>,
    /// `None` for someone who sees only some workspaces.
    escrow: Option<Escrow>,
    administers: bool,
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

async fn set(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let new = NewEscrow {
        target: fields.text("place").to_owned(),
        recipients: vec![fields.text("recipients").to_owned()],
        region: fields.optional("region"),
        endpoint: fields.optional("endpoint"),
        account: fields.optional("account"),
        access_key_id: fields.optional("access_key_id"),
        secret_access_key: fields.optional("secret_access_key"),
        reason: fields.text("reason").to_owned(),
    };
    answer(&visit, visit.control.escrow_set(visit.actor(), new).await.map(|changed| changed.request)).await
}

async fn remove(visit: Visit<Member>) -> Reply {
    let changed = visit.control.escrow_remove(visit.actor(), reason(&visit.fields)).await;
    answer(&visit, changed.map(|changed| changed.request)).await
}

async fn retry(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.escrow_retry(visit.actor()).await.map(|_| None)).await
}

async fn check(visit: Visit<Member>) -> Reply {
    let found = visit.control.escrow_check(visit.actor()).await.and_then(|found| match found.lost.join(", ") {
        lost if lost.is_empty() => Ok(None),
        lost => Err(Error::Invalid(format!(
            "Missing or altered, and being copied again: {lost}. Find out who else writes there."
        ))),
    });
    answer(&visit, found).await
}

/// `done` holds the request that the change waits for.
async fn answer(visit: &Visit<Member>, done: Result<Option<String>>) -> Reply {
    match done {
        Ok(Some(request)) => reply::redirect(&visit.links().request(&request)),
        Ok(None) => reply::redirect(&address(visit)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (control, actor) = (&visit.control, visit.actor());
    let mut workspaces = control.readiness(actor).await?;
    workspaces.sort_by(|a, b| (a.ready, &a.workspace).cmp(&(b.ready, &b.workspace)));
    let page = ReadinessPage {
        frame: Frame { address: address(visit), ..Frame::load(visit, Section::Inventory).await? },
        forms: Forms::new(visit, refusal),
        url: address(visit),
        workspaces,
        escrow: if actor.allows(Permission::Read) { Some(control.escrow(actor).await?) } else { None },
        administers: actor.allows(Permission::Administer),
    };
    reply::page(page.forms.status(), &page)
}

fn address(visit: &Visit<Member>) -> String {
    format!("{}/readiness", visit.links().home())
}

impl ReadinessPage {
    fn ready(&self) -> usize {
        self.workspaces.iter().filter(|workspace| workspace.ready).count()
    }

    /// What the form's field holds: what was typed into it, without anything like a secret, or else what is set.
    fn filled(&self, field: &str) -> String {
        if self.forms.was_refused(SET_FORM) {
            let is_secret = |line: &&str| match field {
                "recipients" => !line.trim_start().starts_with("age1") || line.to_uppercase().contains("SECRET"),
                "place" | "endpoint" => line.contains('@'),
                _ => false,
            };
            return self
                .forms
                .typed(SET_FORM, field)
                .lines()
                .filter(|line| !is_secret(line))
                .collect::<Vec<_>>()
                .join("\n");
        }
        let Some(escrow @ Escrow { place: Some(place), .. }) = &self.escrow else { return String::new() };
        match (field, place) {
            ("place", _) => place.target(),
            ("recipients", _) => escrow.recipients.join("\n"),
            ("account", _) => escrow.account.clone().unwrap_or_default(),
            ("region", EscrowPlace::Bucket { region, .. }) => region.clone(),
            ("endpoint", EscrowPlace::Bucket { endpoint: Some(endpoint), .. }) => endpoint.clone(),
            _ => String::new(),
        }
    }
}

impl Badged for EscrowStatus {
    fn badge(&self) -> Badge {
        let (label, tone, icon) = match self {
            EscrowStatus::Off => ("Off", Tone::Warning, "alert"),
            EscrowStatus::UpToDate => ("Up to date", Tone::Success, "check"),
            EscrowStatus::Copying => ("Copying", Tone::Info, "working"),
            EscrowStatus::Failing => ("Failing", Tone::Danger, "alert"),
        };
        Badge { label, tone, icon }
    }
}
