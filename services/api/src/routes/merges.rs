//! The forge accounts of people.

use actix_web::web::Json;
use interlock_protocol::api::Changed;
use interlock_protocol::api::merges::{ForgeAccount, TieAccount, UntieAccount, VerifyAccount};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_forge_accounts, verify_forge_account, tie_forge_account, untie_forge_account);

/// List the forge accounts that are tied to people.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/forge-accounts", tag = "access", responses((status = 200, body = Vec<ForgeAccount>)))]
async fn list_forge_accounts(call: Call) -> Reply<Vec<ForgeAccount>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_accounts(&actor).await?))
}

/// Tie a forge account to yourself, by showing one of its tokens.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/forge-accounts/verify", tag = "access", request_body = VerifyAccount, responses((status = 200, body = ForgeAccount)))]
async fn verify_forge_account(call: Call, body: Body) -> Reply<ForgeAccount> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_account_verify(&actor, body.json().await?).await?))
}

/// Tie a forge account to a person. For anyone but yourself, this takes a second person.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/members/{member}/forge-accounts", tag = "access", request_body = TieAccount, responses((status = 200, body = Changed)))]
async fn tie_forge_account(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_account_tie(&actor, call.param("member"), body.json().await?).await?))
}

/// Untie a forge account from a person. This takes a second person.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/members/{member}/forge-accounts/untie", tag = "access", request_body = UntieAccount, responses((status = 200, body = Changed)))]
async fn untie_forge_account(call: Call, body: Body) -> Reply<Changed> {
    let actor = call.actor().await?;
    Ok(Json(call.control.forge_account_untie(&actor, call.param("member"), body.json().await?).await?))
}
