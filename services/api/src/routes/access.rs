//! Organizations, their members and their service tokens.

use actix_web::web::Json;
use interlock_protocol::api::{
    Changed, Done, Invited, IssuedToken, Member, NewInvitation, NewOrg, NewToken, Org, SetEmails, SetRole,
    SetStateAccess, Token,
};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    list_orgs,
    create_org,
    list_members,
    invite,
    set_role,
    set_emails,
    set_state_access,
    remove_member,
    list_tokens,
    create_token,
    revoke_token
);

/// List the caller's organizations.
#[utoipa::path(get, path = "/api/v1/orgs", tag = "access", responses((status = 200, body = Vec<Org>)))]
async fn list_orgs(call: Call) -> Reply<Vec<Org>> {
    let caller = call.caller().await?;
    Ok(Json(call.control.orgs(&caller).await?))
}

/// Create an organization, with the caller as its admin.
#[utoipa::path(post, path = "/api/v1/orgs", tag = "access", request_body = NewOrg, responses((status = 200, body = Org)))]
async fn create_org(call: Call, body: Body) -> Reply<Org> {
    let caller = call.caller().await?;
    Ok(Json(call.control.org_create(&caller, body.json().await?).await?))
}

/// List members and open invitations.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/members", tag = "access", responses((status = 200, body = Vec<Member>)))]
async fn list_members(call: Call) -> Reply<Vec<Member>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.members(&actor).await?))
}

/// Invite a person.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/invitations", tag = "access", request_body = NewInvitation, responses((status = 200, body = Invited)))]
async fn invite(call: Call, body: Body) -> Reply<Invited> {
    let actor = call.actor().await?;
    Ok(Json(call.control.invite(&actor, body.json().await?).await?))
}

/// Give or take a role.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/members/{member}/role", tag = "access", request_body = SetRole, responses((status = 200, body = Changed)))]
async fn set_role(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.member_set_role(&actor, call.param("member"), body.json().await?).await?))
}

/// Set a person's commit addresses.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/members/{member}/emails", tag = "access", request_body = SetEmails, responses((status = 200, body = Changed)))]
async fn set_emails(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.member_set_emails(&actor, call.param("member"), body.json().await?).await?))
}

/// Give or take the grant to read raw state.
#[utoipa::path(put, path = "/api/v1/orgs/{org}/members/{member}/state-access", tag = "access", request_body = SetStateAccess, responses((status = 200, body = Changed)))]
async fn set_state_access(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.member_set_state_access(&actor, call.param("member"), body.json().await?).await?))
}

/// Remove a person, and the service tokens that they made.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/members/{member}", tag = "access", responses((status = 200, body = Changed)))]
async fn remove_member(call: Call) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.member_remove(&actor, call.param("member")).await?))
}

/// List service tokens.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/tokens", tag = "access", responses((status = 200, body = Vec<Token>)))]
async fn list_tokens(call: Call) -> Reply<Vec<Token>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.tokens(&actor).await?))
}

/// Create a service token.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/tokens", tag = "access", request_body = NewToken, responses((status = 200, body = IssuedToken)))]
async fn create_token(call: Call, body: Body) -> Reply<IssuedToken> {
    let actor = call.actor().await?;
    Ok(Json(call.control.token_create(&actor, body.json().await?).await?))
}

/// Revoke a service token, by its name or id.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/tokens/{token}", tag = "access", responses((status = 200, body = Done)))]
async fn revoke_token(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.token_revoke(&actor, call.param("token")).await?))
}
