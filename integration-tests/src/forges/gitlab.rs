//! GitLab's REST API as its documentation describes it.

use serde_json::{Value, json};

use super::Comment;
use super::server::{Request, Response};
use super::state::{Commit, PullRecord, State, User};

const MAX_NOTE_CHARS: usize = 1_000_000;
const MAX_FIELD_CHARS: usize = 255;
const STATES: [&str; 6] = ["pending", "running", "success", "failed", "canceled", "skipped"];

/// None is a 404.
pub(super) fn serve(state: &mut State, request: &Request) -> Option<Response> {
    let path: Vec<&str> = request.path.strip_prefix("/api/v4/")?.split('/').collect();
    let Some(caller) = state.holder(&request.token()) else { return Some(Response::message(401, "401 Unauthorized")) };
    Some(match (request.method.as_str(), &path[..]) {
        ("GET", ["user"]) => Response::json(200, &user(state, &caller.login)),
        ("GET", ["users"]) => {
            let found = state.user(request.query.get("username")?).map(|found| user(state, &found.login));
            state.page(request, found.into_iter().collect())
        }
        ("GET", ["personal_access_tokens", "self"]) => {
            Response::json(200, &json!({"scopes": ["api"], "expires_at": "2099-01-01"}))
        }
        (_, ["projects", "acme%2Fplatform%2Finfra", rest @ ..]) => serve_project(state, request, &caller, rest)?,
        _ => return None,
    })
}

fn serve_project(state: &mut State, request: &Request, caller: &User, path: &[&str]) -> Option<Response> {
    let sent = request.json();
    let body = sent["body"].as_str().unwrap_or_default().trim_end();
    if body.chars().count() > MAX_NOTE_CHARS {
        return Some(Response::json(400, &json!({"message": {"note": ["is too long"]}})));
    }
    // GitLab would carry such a line out. No test means to, so the mock refuses it.
    if body.lines().any(|line| line.starts_with('/')) {
        return Some(Response::message(400, "The note holds a quick action"));
    }
    Some(match (request.method.as_str(), path) {
        (_, ["hooks", ..]) if caller.role != "admin" => Response::message(403, "403 Forbidden"),
        (_, ["hooks", rest @ ..]) => state.serve_hooks(request, rest)?,
        ("POST", ["merge_requests", number, "notes"]) => {
            let added = state.add_comment(state.pull(number)?.pull.number, &caller.login, body);
            Response::json(201, &note(state, &added))
        }
        ("PUT", ["merge_requests", _, "notes", id]) => {
            let edited = state.edit_comment(id, body)?;
            Response::json(200, &note(state, &edited))
        }
        ("POST", ["statuses", _]) if caller.role == "read" => Response::message(403, "403 Forbidden"),
        ("POST", ["statuses", commit]) => add_status(state, commit, &sent)?,
        ("GET", _) => read(state, request, path)?,
        _ => return None,
    })
}

fn read(state: &State, request: &Request, path: &[&str]) -> Option<Response> {
    let list = |all: Vec<Value>| state.page(request, all);
    let shown = |record: &PullRecord| merge_request(state, record);
    Some(match path {
        [] => Response::json(200, &json!({"id": 1, "path_with_namespace": state.path()})),
        ["merge_requests"] => {
            let only_open = request.query.get("state").is_some_and(|wanted| wanted == "opened");
            list(state.pulls.iter().filter(|record| record.is_open || !only_open).map(shown).collect())
        }
        ["merge_requests", number] => Response::json(200, &shown(state.pull(number)?)),
        ["merge_requests", number, "approvals"] => {
            let approvers = state.pull(number)?.approvers.iter().map(|login| json!({"user": user(state, login)}));
            Response::json(200, &json!({"approved_by": approvers.collect::<Vec<_>>()}))
        }
        ["merge_requests", number, "commits"] => list(state.commits(state.pull(number)?).iter().map(commit).collect()),
        ["merge_requests", number, "notes"] => {
            let mut notes: Vec<_> =
                state.comments_on(state.pull(number)?.pull.number).map(|n| note(state, n)).collect();
            if request.query.get("sort").is_none_or(|order| order != "asc") {
                notes.reverse();
            }
            list(notes)
        }
        ["repository", "commits", id, _] if !state.has_commit(id) => return None,
        ["repository", "commits", id, "merge_requests"] => list(state.pulls_with(id).into_iter().map(shown).collect()),
        ["members", "all", id] => {
            let member = state.users.iter().find(|user| user.id.to_string() == *id)?;
            let level = [("read", 20), ("write", 30), ("admin", 40)].iter().find(|(role, _)| *role == member.role)?.1;
            Response::json(200, &json!({"id": member.id, "state": "active", "access_level": level}))
        }
        _ => return None,
    })
}

fn add_status(state: &mut State, commit: &str, sent: &Value) -> Option<Response> {
    let known = state.has_commit(commit).then(|| state.statuses_of(commit))?;
    let has_pipeline = !known.is_empty();
    if sent["ref"].is_null() && !has_pipeline && state.git("branch --contains").arg(commit).text().is_empty() {
        return Some(Response::message(404, "404 References for commit Not Found"));
    }
    let is_long = |field: &&str| sent[*field].as_str().is_some_and(|text| text.chars().count() > MAX_FIELD_CHARS);
    let wanted = sent["state"].as_str().unwrap_or_default();
    if ["name", "description", "target_url"].iter().any(is_long) || !STATES.contains(&wanted) {
        return Some(Response::json(400, &json!({"error": "a field does not have a valid value"})));
    }
    let present =
        known.iter().find(|status| status["name"] == sent["name"]).and_then(|status| status["status"].as_str());
    if let (Some(from @ "pending"), "pending") | (Some(from @ "running"), "pending" | "running") = (present, wanted) {
        let via = if wanted == "pending" { "enqueue" } else { "run" };
        return Some(Response::message(400, &format!("Cannot transition status via :{via} from :{from}")));
    }
    let status = json!({
        "id": state.next_id(), "name": sent["name"], "status": wanted,
        "description": sent["description"], "target_url": sent["target_url"],
    });
    state.statuses.push((commit.to_owned(), status.clone()));
    Some(Response::json(201, &status))
}

/// The project fast-forwards, so a squash leaves no merge commit.
pub(super) fn merge_request(state: &State, record: &PullRecord) -> Value {
    let PullRecord { pull, merge, .. } = record;
    let left = |is_squash: bool| merge.as_ref().filter(|merge| merge.is_squash == is_squash).map(|merge| &merge.commit);
    let ended = if merge.is_some() { "merged" } else { "closed" };
    json!({
        "id": 9000 + pull.number,
        "iid": pull.number,
        "title": record.title,
        "web_url": format!("{}/{}/-/merge_requests/{}", state.url, state.path(), pull.number),
        "state": if record.is_open { "opened" } else { ended },
        "draft": record.title.starts_with("Draft:"),
        "author": user(state, &pull.author),
        "sha": pull.head,
        "source_branch": pull.branch,
        "target_branch": "main",
        "source_project_id": 1 + u8::from(pull.is_from_fork),
        "target_project_id": 1,
        "merge_commit_sha": left(false),
        "squash_commit_sha": left(true),
        "merge_user": merge.as_ref().map(|merge| user(state, &merge.by)),
    })
}

fn commit(commit: &Commit) -> Value {
    json!({"id": commit.id, "author_email": commit.email, "committer_email": commit.email, "message": commit.message})
}

fn note(state: &State, comment: &Comment) -> Value {
    json!({"id": comment.id, "author": user(state, &comment.author), "body": comment.body, "system": false})
}

fn user(state: &State, login: &str) -> Value {
    state.user(login).map(|user| json!({"id": user.id, "username": user.login})).into()
}
