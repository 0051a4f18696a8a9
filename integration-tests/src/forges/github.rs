//! GitHub's REST API as its documentation describes it, at the address that Enterprise Server uses.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};

use super::server::{Request, Response};
use super::state::{PullRecord, State, User, app_login};
use super::{BOT, Comment};

const MAX_COMMENT_CHARS: usize = 65_536;
const MAX_DESCRIPTION_CHARS: usize = 140;

/// None is a 404.
pub(super) fn serve(state: &mut State, request: &Request) -> Option<Response> {
    if request.header("user-agent").is_none() {
        return Some(Response::message(403, "Request forbidden by administrative rules"));
    }
    let path = request.path.strip_prefix("/api/v3/")?.replace("%5B", "[").replace("%5D", "]");
    let path: Vec<&str> = path.split('/').collect();
    if matches!(path[..], ["app", ..] | ["repos", _, _, "installation"]) {
        return serve_app(state, request, &path);
    }
    let Some(caller) = state.holder(&request.token()) else { return Some(Response::message(401, "Bad credentials")) };
    let is_app = caller.login == app_login();
    let response = match (request.method.as_str(), &path[..]) {
        ("GET", ["user"]) if is_app => Response::message(403, "Resource not accessible by integration"),
        ("GET", ["user"]) => Response::json(200, &user(state, &caller.login)),
        ("GET", ["users", login]) => Response::json(200, &user(state, &state.user(login)?.login)),
        (_, ["repos", "acme", "infra", rest @ ..]) if may(state, &caller, request, rest) => {
            serve_repository(state, request, &caller, rest)?
        }
        (_, ["repos", "acme", "infra", ..]) if is_app => {
            Response::message(403, "Resource not accessible by integration")
        }
        _ => return None,
    };
    if is_app {
        return Some(response);
    }
    Some(
        response
            .with("X-OAuth-Scopes", "repo")
            .with("GitHub-Authentication-Token-Expiration", "2099-01-01 00:00:00 UTC"),
    )
}

fn serve_app(state: &mut State, request: &Request, path: &[&str]) -> Option<Response> {
    let Some(app) = state.app.as_mut().filter(|app| app.accepts(&request.token())) else {
        return Some(Response::message(401, "A JSON web token could not be decoded"));
    };
    match (request.method.as_str(), path) {
        ("GET", ["repos", "acme", "infra", "installation"]) => {
            Some(Response::json(200, &json!({"id": 31, "app_slug": BOT, "permissions": app.permissions})))
        }
        ("POST", ["app", "installations", "31", "access_tokens"]) => {
            let asked = &request.json()["repositories"];
            let is_installed = asked.is_null() || *asked == json!(["infra"]);
            Some(if is_installed { Response::json(201, &app.issue()) } else { invalid("no such repository") })
        }
        _ => None,
    }
}

fn may(state: &State, caller: &User, request: &Request, path: &[&str]) -> bool {
    let (permission, roles): (&str, &[&str]) = match path {
        ["hooks", ..] => ("repository_hooks", &["admin"]),
        ["statuses", ..] => ("statuses", &["admin", "write"]),
        ["issues", ..] => ("pull_requests", &["admin", "write", "read"]),
        _ => return true,
    };
    match state.app.as_ref().filter(|_| caller.login == app_login()) {
        Some(app) => request.method == "GET" || app.permissions[permission] == "write",
        None => roles.contains(&caller.role.as_str()),
    }
}

fn serve_repository(state: &mut State, request: &Request, caller: &User, path: &[&str]) -> Option<Response> {
    let sent = request.json();
    let body = sent["body"].as_str().unwrap_or_default();
    if body.chars().count() > MAX_COMMENT_CHARS {
        return Some(invalid("Body is too long (maximum is 65536 characters)"));
    }
    Some(match (request.method.as_str(), path) {
        ("POST", ["hooks"]) if state.hooks.iter().any(|hook| hook["config"]["url"] == sent["config"]["url"]) => {
            invalid("Hook already exists on this repository")
        }
        (_, ["hooks", rest @ ..]) => state.serve_hooks(request, rest)?,
        ("POST", ["issues", number, "comments"]) => {
            let added = state.add_comment(state.pull(number)?.pull.number, &caller.login, body);
            Response::json(201, &comment(state, &added))
        }
        ("PATCH", ["issues", "comments", id]) => {
            let edited = state.edit_comment(id, body)?;
            Response::json(200, &comment(state, &edited))
        }
        ("POST", ["statuses", commit]) => add_status(state, commit, &sent),
        ("GET", _) => read(state, request, caller, path)?,
        _ => return None,
    })
}

fn read(state: &State, request: &Request, caller: &User, path: &[&str]) -> Option<Response> {
    let list = |all: Vec<Value>| state.page(request, all);
    Some(match path {
        [] => {
            let permissions = json!({"admin": caller.role == "admin", "push": caller.role != "read", "pull": true});
            Response::json(200, &json!({"id": 1, "private": true, "permissions": permissions}))
        }
        ["pulls"] => {
            let open: Vec<_> = state.pulls.iter().filter(|it| it.is_open).map(|open| listed(state, open)).collect();
            let tag =
                format!("W/\"{:x}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(json!(open).to_string()));
            let is_known = request.header("if-none-match") == Some(&tag);
            if is_known { Response::bytes(304, "application/json", Vec::new()) } else { list(open) }.with("ETag", tag)
        }
        ["pulls", number] => Response::json(200, &pull(state, state.pull(number)?)),
        ["pulls", number, "reviews"] => {
            let review = |login: &String| json!({"user": user(state, login), "state": "APPROVED"});
            list(state.pull(number)?.approvers.iter().map(review).collect())
        }
        ["pulls", number, "commits"] => list(commits(state, state.pull(number)?)),
        ["commits", commit, _] if !state.has_commit(commit) => invalid("No commit found for SHA"),
        ["commits", commit, "pulls"] => list(state.pulls_with(commit).iter().map(|with| listed(state, with)).collect()),
        ["issues", number, "comments"] => {
            list(state.comments_on(state.pull(number)?.pull.number).map(|written| comment(state, written)).collect())
        }
        ["collaborators", login, "permission"] => {
            Response::json(200, &json!({"permission": state.user(login)?.role, "user": user(state, login)}))
        }
        _ => return None,
    })
}

fn add_status(state: &mut State, commit: &str, status: &Value) -> Response {
    let description = status["description"].as_str().unwrap_or_default();
    if !state.has_commit(commit) {
        invalid("No commit found for SHA")
    } else if !matches!(status["state"].as_str(), Some("error" | "failure" | "pending" | "success")) {
        invalid("state is not included in the list")
    } else if description.chars().count() > MAX_DESCRIPTION_CHARS {
        invalid("description is too long (maximum is 140 characters)")
    } else {
        state.statuses.push((commit.to_owned(), status.clone()));
        Response::json(201, status)
    }
}

pub(super) fn pull(state: &State, record: &PullRecord) -> Value {
    let mut pull = listed(state, record);
    pull["merged"] = record.merge.is_some().into();
    pull["merged_by"] = record.merge.as_ref().map(|merge| user(state, &merge.by)).into();
    pull
}

/// An unmerged pull request has the id of a trial merge.
fn listed(state: &State, record: &PullRecord) -> Value {
    let PullRecord { pull, merge, .. } = record;
    json!({
        "id": 9000 + pull.number,
        "number": pull.number,
        "title": record.title,
        "html_url": format!("{}/acme/infra/pull/{}", state.url, pull.number),
        "state": if record.is_open { "open" } else { "closed" },
        "draft": record.title.starts_with("Draft:"),
        "user": user(state, &pull.author),
        "head": {"ref": pull.branch, "sha": pull.head, "repo": {"id": 1 + u8::from(pull.is_from_fork)}},
        "base": {"ref": "main", "sha": record.base, "repo": {"id": 1}},
        "merged_at": merge.as_ref().map(|_| "2026-01-01T00:00:00Z"),
        "merge_commit_sha": merge.as_ref().map_or("7".repeat(40), |merge| merge.commit.clone()),
    })
}

/// GitHub knows the account behind each of its addresses, the private ones too.
fn commits(state: &State, record: &PullRecord) -> Vec<Value> {
    let commits = state.commits(record).into_iter().map(|commit| {
        let login = commit.email.split('@').next().and_then(|name| name.rsplit('+').next()).unwrap_or_default();
        let (account, person) = (user(state, login), json!({"email": commit.email}));
        let details = json!({"author": person, "committer": person, "message": commit.message});
        json!({"sha": commit.id, "commit": details, "author": account, "committer": account})
    });
    commits.collect()
}

fn comment(state: &State, comment: &Comment) -> Value {
    json!({"id": comment.id, "user": user(state, &comment.author), "body": comment.body})
}

fn user(state: &State, login: &str) -> Value {
    state.user(login).map(|user| json!({"id": user.id, "login": user.login})).into()
}

fn invalid(detail: &str) -> Response {
    Response::json(422, &json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": detail}]}))
}
