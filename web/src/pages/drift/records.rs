//! What has drifted, and what people decided about it.

mod holds;
mod record;

use askama::Template;
use interlock_protocol::api::drift::records::{DriftQuery, DriftRecord, DriftedKind};

use crate::frame::{Forms, Frame, Section};
use crate::links::{self, with_query};
use crate::reply::{self, Failure, Reply};
use crate::routes::{Route, get, post};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

const ROWS_SHOWN: usize = 100;

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/drift/records", list),
        get("/orgs/{org}/drift/records/{record}", record::show),
        post("/orgs/{org}/drift/records/{record}/revert", record::revert),
        post("/orgs/{org}/drift/records/{record}/hold", record::hold),
        post("/orgs/{org}/drift/records/{record}/mute", record::mute),
        post("/orgs/{org}/drift/records/{record}/unmute", record::unmute),
        post("/orgs/{org}/drift/records/{record}/assign", record::assign),
        get("/orgs/{org}/drift/holds", holds::list),
        post("/orgs/{org}/drift/holds", holds::place),
        post("/orgs/{org}/drift/holds/{hold}/release", holds::release),
        post("/orgs/{org}/runs/{run}/rest", crate::pages::run::run_rest),
    ]
}

#[derive(Template)]
#[template(path = "drift/records.html")]
struct RecordsPage {
    frame: Frame,
    forms: Forms,
    query: DriftQuery,
    records: Vec<DriftRecord>,
    has_more: bool,
}

async fn list(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let unknown = |_| Failure::invalid("This address names a kind of drift that does not exist. Check the link.");
    let query = DriftQuery {
        workspace: fields.optional("workspace"),
        kind: fields.optional("kind").map(|kind| kind.parse().map_err(unknown)).transpose()?,
        owner: fields.optional("owner"),
        all: fields.is_on("all"),
        limit: Some(ROWS_SHOWN as u64 + 1),
        skip: fields.number("skip")?,
    };
    let mut records = visit.control.drift_records(visit.actor(), &query).await?;
    let has_more = records.len() > ROWS_SHOWN;
    records.truncate(ROWS_SHOWN);
    let (frame, forms) = (Frame::load(&visit, Section::Drift).await?, Forms::new(&visit, None));
    reply::page(forms.status(), &RecordsPage { frame, forms, query, records, has_more })
}

impl RecordsPage {
    fn workspace(&self) -> &str {
        self.query.workspace.as_deref().unwrap_or_default()
    }

    fn next_page(&self) -> String {
        let DriftQuery { kind, owner, all, skip, .. } = &self.query;
        let pairs = [
            ("workspace", self.workspace()),
            ("kind", &kind.map(|kind| kind.to_string()).unwrap_or_default()),
            ("owner", owner.as_deref().unwrap_or_default()),
            ("all", if *all { "on" } else { "" }),
            ("skip", &skip.unwrap_or(0).saturating_add(ROWS_SHOWN).to_string()),
        ];
        with_query(&self.frame.links.drift_records(""), &pairs)
    }
}

impl links::Org {
    /// Of one workspace, or with `""` of all.
    pub fn drift_records(&self, workspace: &str) -> String {
        with_query(&format!("{}/records", self.drift()), &[("workspace", workspace)])
    }

    pub fn drift_record(&self, id: &str) -> String {
        format!("{}/records/{id}", self.drift())
    }

    /// Of one workspace, or with `""` of all.
    pub fn drift_holds(&self, workspace: &str) -> String {
        with_query(&format!("{}/holds", self.drift()), &[("workspace", workspace)])
    }
}

impl Badged for DriftedKind {
    fn badge(&self) -> Badge {
        let (tone, icon) = match self {
            DriftedKind::Deleted => (Tone::Danger, "minus"),
            DriftedKind::Changed => (Tone::Warning, "tilde"),
            DriftedKind::Abandoned => (Tone::Warning, "commit"),
            DriftedKind::Moved => (Tone::Info, "arrow"),
            DriftedKind::Ignored => (Tone::Neutral, "equal"),
        };
        Badge { label: self.words(), tone, icon }
    }
}
