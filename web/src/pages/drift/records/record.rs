//! One drifted attribute, and the decisions about it.

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::drift::records::{
    DriftMute, DriftOwner, DriftRecord, DriftRecordDetail, DriftRevert, DriftedKind,
};

use super::holds::{self, in_days};
use crate::frame::{Forms, Frame, Section};
use crate::pages::settings::{Form, in_page_words, time};
use crate::plan::{Cell, cell};
use crate::reply::{self, Reply};
use crate::ui::{self, Badged};
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "drift/record.html")]
struct RecordPage<'a> {
    frame: Frame,
    forms: Forms,
    url: String,
    record: &'a DriftRecord,
    detail: &'a DriftRecordDetail,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, None).await
}

pub async fn revert(visit: Visit<Member>) -> Reply {
    let revert = DriftRevert { only: visit.fields.is_on("only"), reason: visit.fields.optional("reason") };
    match visit.control.drift_revert(visit.actor(), visit.param("record"), revert).await {
        Ok(detail) => reply::redirect(&visit.links().run(&detail.run.id)),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn hold(visit: Visit<Member>) -> Reply {
    let placed = async {
        let DriftRecord { workspace, address, .. } = decidable(&visit).await?;
        holds::place_on(&visit, &workspace, address).await
    };
    match placed.await {
        Ok(page) => reply::redirect(&page),
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

pub async fn mute(visit: Visit<Member>) -> Reply {
    let muted = async {
        let record = decidable(&visit).await?;
        let mute =
            DriftMute { until: time(visit.fields.text("until").trim())?, reason: visit.fields.text("reason").into() };
        visit.control.drift_mute(visit.actor(), &record.id, mute).await
    };
    answer(&visit, muted.await).await
}

pub async fn unmute(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.drift_unmute(visit.actor(), visit.param("record")).await).await
}

pub async fn assign(visit: Visit<Member>) -> Reply {
    let owner = DriftOwner { owner: visit.fields.optional("owner") };
    answer(&visit, visit.control.drift_assign(visit.actor(), visit.param("record"), owner).await).await
}

/// Someone who may not send a form is told so, and not of a slip in it.
async fn decidable(visit: &Visit<Member>) -> Result<DriftRecord> {
    let record = visit.control.drift_record(visit.actor(), visit.param("record")).await?.record;
    holds::require_operator(visit, Some(&record.workspace)).await?;
    Ok(record)
}

async fn answer(visit: &Visit<Member>, result: Result<DriftRecordDetail>) -> Reply {
    match result {
        Ok(detail) => reply::redirect(&visit.links().drift_record(&detail.record.id)),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let detail = visit.control.drift_record(visit.actor(), visit.param("record")).await?;
    let page = RecordPage {
        frame: Frame::load(visit, Section::Drift).await?,
        forms: Forms::new(visit, refusal.map(in_page_words)),
        url: visit.links().drift_record(&detail.record.id),
        record: &detail.record,
        detail: &detail,
    };
    reply::page(page.forms.status(), &page)
}

impl RecordPage<'_> {
    fn values(&self) -> [(&'static str, Cell); 3] {
        let DriftRecord { state, live, planned, .. } = self.record;
        [("Last applied", cell(state)), ("Live", cell(live)), ("After an apply", cell(planned))]
    }
}
