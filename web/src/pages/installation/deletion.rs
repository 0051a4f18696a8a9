//! Deleting an organization, and fetching what it leaves.

use actix_web::HttpResponse;
use actix_web::http::header::ContentDisposition;
use actix_web::web::Bytes;
use askama::Template;
use futures_util::TryStreamExt;
use interlock_control::{Caller, Error};
use interlock_protocol::api::RequestStatus;
use interlock_protocol::api::installation::{OrgDeletion, Tombstone};
use interlock_rules::access::Permission;

use crate::frame::Forms;
use crate::pages::settings::{Area, Form, Shell};
use crate::reply::{self, Reply};
use crate::ui;
use crate::visit::{Member, Visit};

const EXPORTS: &str = "/account/exports";

#[derive(Template)]
#[template(path = "admin/delete_org.html")]
struct DeleteOrg<'a> {
    shell: &'a Shell<'a>,
    recipients: String,
}

#[derive(Template)]
#[template(path = "admin/exports.html")]
struct Exports {
    forms: Forms,
    tombstones: Vec<Tombstone>,
}

pub async fn form(visit: Visit<Member>) -> Reply {
    render_form(&visit, None).await
}

pub async fn ask(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let deletion = OrgDeletion {
        confirm: fields.trimmed("confirm"),
        recipients: fields.lines("recipients"),
        reason: fields.trimmed("reason"),
    };
    match visit.control.org_delete(visit.actor(), deletion).await {
        Ok(request) if request.status == RequestStatus::Done => reply::redirect(EXPORTS),
        Ok(request) => reply::redirect(&visit.links().request(&request.id)),
        Err(refusal) => render_form(&visit, Some(refusal)).await,
    }
}

pub async fn exports(visit: Visit<Caller>) -> Reply {
    render_exports(&visit, None).await
}

pub async fn download(visit: Visit<Caller>) -> Reply {
    let chunks = visit.control.org_export(&visit.who, visit.param("deleted")).await?;
    let name = ContentDisposition::attachment(format!("{}.tar.zst.age", visit.param("deleted")));
    Ok(HttpResponse::Ok()
        .content_type("application/octet-stream")
        .insert_header(name)
        .streaming(chunks.map_ok(Bytes::from)))
}

pub async fn discard(visit: Visit<Caller>) -> Reply {
    match visit.control.org_export_discard(&visit.who, visit.param("deleted"), visit.fields.text("sha256")).await {
        Ok(_) => reply::redirect(EXPORTS),
        Err(refusal) => render_exports(&visit, Some(refusal)).await,
    }
}

async fn render_form(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    visit.actor().require(Permission::Administer)?;
    // A private key that was pasted by mistake is not sent back.
    let public = visit
        .fields
        .lines("recipients")
        .into_iter()
        .filter(|line| line.starts_with("age1") && !line.contains("SECRET"));
    let (recipients, shell) = (public.collect::<Vec<_>>().join("\n"), Shell::new(visit, refusal).await);
    let address = format!("{}/delete", shell.links.settings());
    shell
        .in_settings(Area::Overview, "Delete the organization", address, &DeleteOrg { shell: &shell, recipients })
        .await
}

async fn render_exports(visit: &Visit<Caller>, refusal: Option<Error>) -> Reply {
    let page =
        Exports { tombstones: visit.control.own_tombstones(&visit.who).await?, forms: Forms::new(visit, refusal) };
    reply::page(page.forms.status(), &page)
}

impl Exports {
    fn form(&self, id: &str) -> Form<'_> {
        Form::new(&self.forms, id)
    }
}
