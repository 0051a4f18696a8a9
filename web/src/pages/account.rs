//! Signing in and out, and accepting an invitation.

use actix_web::http::StatusCode;
use askama::Template;
use interlock_control::{Caller, Channel};
use interlock_protocol::api::{AcceptInvitation, Invitation, Login, SignedIn};

use crate::cookies::Slot;
use crate::frame::Forms;
use crate::links;
use crate::reply::{self, Failure, Reply};
use crate::visit::{Guest, Visit};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    forms: &'a Forms,
    next: &'a str,
}

#[derive(Template)]
#[template(path = "invitation.html")]
struct InvitationPage<'a> {
    forms: &'a Forms,
    invitation: Invitation,
}

#[derive(Template)]
#[template(path = "no_org.html")]
struct NoOrgPage {
    forms: Forms,
    person: String,
}

pub async fn home(visit: Visit<Caller>) -> Reply {
    let me = visit.control.me(&visit.who).await?;
    match me.orgs.first() {
        Some(org) => reply::redirect(links::Org::new(&org.name).home()),
        None => reply::page(StatusCode::OK, &NoOrgPage { forms: Forms::new(&visit, None), person: me.name }),
    }
}

pub async fn sign_in_form(visit: Visit<Guest>) -> Reply {
    sign_in_page(&visit, &Forms::new(&visit, None))
}

pub async fn sign_in(visit: Visit<Guest>) -> Reply {
    let fields = &visit.fields;
    let login = Login { name: fields.text("name").trim().to_owned(), password: fields.text("password").to_owned() };
    match visit.control.sign_in(login, Channel::Browser).await {
        Ok(signed_in) => begin_session(&visit, &signed_in),
        Err(refusal) => sign_in_page(&visit, &Forms::new(&visit, Some(refusal))),
    }
}

pub async fn sign_out(visit: Visit<Caller>) -> Reply {
    visit.control.sign_out(&visit.who).await?;
    Ok(reply::redirecting("/login").cookie_0_18(Slot::session(visit.control.public_url()).emptied()).finish())
}

pub async fn invitation(visit: Visit<Guest>) -> Reply {
    invitation_page(&visit, &Forms::new(&visit, None)).await
}

pub async fn accept_invitation(visit: Visit<Guest>) -> Reply {
    let password = visit.fields.text("password").to_owned();
    // Only the form for a new password has this field.
    if visit.fields.all("repeated").iter().any(|repeated| *repeated != password) {
        return invitation_page(&visit, &Forms::mistaken(&visit, "The two passwords differ. Type them again.")).await;
    }
    let acceptance = AcceptInvitation { code: visit.param("code").to_owned(), password };
    match visit.control.invitation_accept(acceptance, Channel::Browser).await {
        Ok(signed_in) => begin_session(&visit, &signed_in),
        Err(refusal) => invitation_page(&visit, &Forms::new(&visit, Some(refusal))).await,
    }
}

fn sign_in_page(visit: &Visit<Guest>, forms: &Forms) -> Reply {
    guest_page(visit, forms, &SignInPage { forms, next: links::local(visit.fields.text("next")).unwrap_or_default() })
}

async fn invitation_page(visit: &Visit<Guest>, forms: &Forms) -> Reply {
    let invitation = visit.control.invitation(visit.param("code")).await?;
    guest_page(visit, forms, &InvitationPage { forms, invitation })
}

/// Sets the cookie that must come back together with the page's form.
fn guest_page(visit: &Visit<Guest>, forms: &Forms, page: &impl Template) -> Reply {
    let mut response = reply::page(forms.status(), page)?;
    let cookie = Slot::guest(visit.control.public_url()).holding(&visit.csrf_token());
    response.add_cookie_0_18(&cookie).map_err(Failure::internal)?;
    Ok(response)
}

fn begin_session(visit: &Visit<Guest>, signed_in: &SignedIn) -> Reply {
    let org = signed_in.org.as_deref().map(links::Org::new);
    let next = links::local(visit.fields.text("next")).or(org.as_ref().map(links::Org::home)).unwrap_or("/");
    let cookie = Slot::session(visit.control.public_url()).holding(&signed_in.token);
    Ok(reply::redirecting(next).cookie_0_18(cookie).finish())
}
