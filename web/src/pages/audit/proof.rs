//! What an auditor takes away: the key, checkpoints and the export.

use actix_web::web::Bytes;
use askama::Template;
use futures_util::TryStreamExt;
use interlock_protocol::api::CheckpointQuery;
use interlock_protocol::audit_chain::Checkpoint;

use super::{Head, download};
use crate::frame::{Forms, Frame, Section};
use crate::reply::Failure;
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

const CHECKPOINTS_SHOWN: u64 = 10;

#[derive(Template)]
#[template(path = "audit/proof.html")]
struct ProofPage {
    frame: Frame,
    forms: Forms,
    head: Head,
    key: String,
    stored: Vec<Checkpoint>,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    let newest = CheckpointQuery { before: None, limit: Some(CHECKPOINTS_SHOWN) };
    let page = ProofPage {
        key: visit.control.audit_key(visit.actor()).await?.key,
        stored: visit.control.audit_checkpoints(visit.actor(), &newest).await?,
        frame: Frame::load(&visit, Section::Audit).await?,
        forms: Forms::new(&visit, None),
        head: Head::of(&visit, "/proof"),
    };
    reply::page(page.forms.status(), &page)
}

pub async fn export(visit: Visit<Member>) -> Reply {
    let lines = visit.control.audit_export(visit.actor()).await?;
    Ok(download(&visit, "audit.jsonl", "application/jsonl").streaming(lines.map_ok(Bytes::from)))
}

pub async fn checkpoint(visit: Visit<Member>) -> Reply {
    let checkpoint = visit.control.audit_checkpoint(visit.actor()).await?;
    let line = serde_json::to_string(&checkpoint).map_err(Failure::internal)? + "\n";
    Ok(download(&visit, "checkpoint.json", "application/json").body(line))
}
