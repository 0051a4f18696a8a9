//! What helps people decide on runs.

use actix_web::web::Json;
use interlock_protocol::api::RunDetail;
use interlock_protocol::api::approvals::*;

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(
    show_inbox,
    list_comments,
    add_comment,
    sign_rest,
    withdraw,
    compare_run,
    reconfirm,
    show_progress,
    show_commit,
    approve_commit
);

/// Show what waits for you, and the workspaces that are held, frozen, behind or drifted.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/inbox", tag = "approvals", responses((status = 200, body = Inbox)))]
async fn show_inbox(call: Call) -> Reply<Inbox> {
    let actor = call.actor().await?;
    Ok(Json(call.control.inbox(&actor).await?))
}

/// List a run's comments.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/comments", tag = "approvals", responses((status = 200, body = Vec<Comment>)))]
async fn list_comments(call: Call) -> Reply<Vec<Comment>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.comments(&actor, call.param("run")).await?))
}

/// Comment on a run, or on one of its lines.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/comments", tag = "approvals", request_body = NewComment, responses((status = 200, body = Comment)))]
async fn add_comment(call: Call, body: Body) -> Reply<Comment> {
    let actor = call.actor().await?;
    Ok(Json(call.control.comment_add(&actor, call.param("run"), body.json().await?).await?))
}

/// Sign every unsigned item of the plan that has this digest, except the lines that put data at stake.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/sign-rest", tag = "approvals", request_body = SignRest, responses((status = 200, body = RunDetail)))]
async fn sign_rest(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_sign_rest(&actor, call.param("run"), body.json().await?).await?))
}

/// Withdraw your signatures. An approved run awaits approval again.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/withdraw", tag = "approvals", request_body = Withdraw, responses((status = 200, body = RunDetail)))]
async fn withdraw(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_withdraw(&actor, call.param("run"), body.json().await?).await?))
}

/// Compare a run with the one that it superseded, or that superseded it. Null if there is neither.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/comparison", tag = "approvals", responses((status = 200, body = Option<Comparison>)))]
async fn compare_run(call: Call) -> Reply<Option<Comparison>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_compare(&actor, call.param("run")).await?))
}

/// Sign again the items that are identical to those that you signed in an earlier run.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/runs/{run}/reconfirm", tag = "approvals", request_body = Reconfirm, responses((status = 200, body = RunDetail)))]
async fn reconfirm(call: Call, body: Body) -> Reply<RunDetail> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_reconfirm(&actor, call.param("run"), body.json().await?).await?))
}

/// Show how far a running apply is with each line.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/runs/{run}/progress", tag = "approvals", responses((status = 200, body = Vec<LineProgress>)))]
async fn show_progress(call: Call) -> Reply<Vec<LineProgress>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.run_progress(&actor, call.param("run")).await?))
}

/// Show a commit's runs in all workspaces, with identical changes grouped.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/commits/{commit}", tag = "approvals", responses((status = 200, body = CommitReview)))]
async fn show_commit(call: Call) -> Reply<CommitReview> {
    let actor = call.actor().await?;
    Ok(Json(call.control.commit_review(&actor, call.param("commit")).await?))
}

/// Sign and approve several runs of a commit, each by its own digest.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/commits/{commit}/approve", tag = "approvals", request_body = ApproveCommit, responses((status = 200, body = Vec<Decision>)))]
async fn approve_commit(call: Call, body: Body) -> Reply<Vec<Decision>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.commit_approve(&actor, call.param("commit"), body.json().await?).await?))
}
