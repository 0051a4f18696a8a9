//! Streams of the audit log, and whether their deliveries arrive.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::{AuditStream, AuditStreamStatus, NewAuditStream};

use super::Head;
use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

#[derive(Template)]
#[template(path = "audit/streams.html")]
struct StreamsPage {
    frame: Frame,
    forms: Forms,
    head: Head,
    streams: Vec<AuditStream>,
    /// Of the stream that was just added.
    secret: Option<String>,
}

pub async fn list(visit: Visit<Member>) -> Reply {
    page(&visit, Ok(None)).await
}

pub async fn add(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let new = NewAuditStream {
        name: fields.text("name").trim().to_owned(),
        url: fields.text("url").to_owned(),
        header: fields.optional("header"),
        from: fields.number("from")?,
    };
    page(&visit, visit.control.audit_stream_add(visit.actor(), new).await.map(|stream| stream.secret)).await
}

pub async fn retry(visit: Visit<Member>) -> Reply {
    back(&visit, visit.control.audit_stream_retry(visit.actor(), visit.param("stream")).await.err()).await
}

pub async fn remove(visit: Visit<Member>) -> Reply {
    back(&visit, visit.control.audit_stream_remove(visit.actor(), visit.param("stream")).await.err()).await
}

async fn back(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    match refusal {
        Some(refusal) => page(visit, Err(refusal)).await,
        None => reply::redirect(&format!("{}/streams", visit.links().audit())),
    }
}

async fn page(visit: &Visit<Member>, secret: Result<Option<String>, Error>) -> Reply {
    let page = StreamsPage {
        streams: visit.control.audit_streams(visit.actor()).await?,
        frame: Frame::load(visit, Section::Audit).await?,
        forms: Forms::new(visit, secret.clone().err()),
        head: Head::of(visit, "/streams"),
        secret: secret.unwrap_or_default(),
    };
    reply::page(page.forms.status(), &page)
}
