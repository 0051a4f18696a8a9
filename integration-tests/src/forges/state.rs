//! What a mock forge holds, in no forge's particular words.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::app::Installation;
use super::server::{Request, Response};
use super::{BOT, Comment, Pull};
use crate::{Cli, Forge, Webhook, clean_command};

/// GitLab has one kind of limit, and answers 429 for each of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// 403, with no calls remaining and a time of reset.
    Primary,
    /// 403, with `Retry-After`.
    Secondary,
}

pub(super) struct State {
    pub forge: Forge,
    pub url: String,
    /// A bare repository. It also holds the forks' commits, on no branch.
    pub repo: PathBuf,
    pub users: Vec<User>,
    pub pulls: Vec<PullRecord>,
    /// Each with its pull request's number.
    pub comments: Vec<(u64, Comment)>,
    /// Oldest first, each with its commit and as the forge shows it.
    pub statuses: Vec<(String, Value)>,
    /// As they were sent, with an `id`.
    pub hooks: Vec<Value>,
    pub app: Option<Installation>,
    pub last_id: u64,
    pub traffic: Traffic,
}

#[derive(Default)]
pub(super) struct Traffic {
    pub is_failing: bool,
    pub is_silent: bool,
    pub limit: Option<(Limit, u32, Option<DateTime<Utc>>)>,
    pub page_size: Option<usize>,
    pub calls: Vec<String>,
    /// Each event's name and payload.
    pub events: Vec<(&'static str, Value)>,
}

#[derive(Clone)]
pub(super) struct User {
    pub id: u64,
    pub login: String,
    pub role: String,
    pub token: String,
}

pub(super) struct PullRecord {
    pub pull: Pull,
    pub title: String,
    /// Where it left `main`.
    pub base: String,
    pub is_open: bool,
    pub merge: Option<Merge>,
    pub approvers: Vec<String>,
}

pub(super) struct Merge {
    pub commit: String,
    pub by: String,
    pub is_squash: bool,
}

pub(super) struct Commit {
    pub id: String,
    pub email: String,
    pub message: String,
}

impl State {
    pub fn path(&self) -> &'static str {
        if self.forge == Forge::GitLab { "acme/platform/infra" } else { "acme/infra" }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn add_user(&mut self, login: &str, role: &str) -> String {
        let user =
            User { id: self.next_id(), login: login.into(), role: role.into(), token: format!("token-of-{login}") };
        self.users.push(user.clone());
        user.token
    }

    pub fn user(&self, login: &str) -> Option<&User> {
        self.users.iter().find(|user| user.login.eq_ignore_ascii_case(login))
    }

    pub fn holder(&self, token: &str) -> Option<User> {
        if self.app.as_ref().is_some_and(|app| app.honours(token)) {
            return self.user(&app_login()).cloned();
        }
        self.users.iter().find(|user| user.token == token && user.login != app_login()).cloned()
    }

    pub fn pull(&self, number: &str) -> Option<&PullRecord> {
        self.pulls.iter().find(|record| record.pull.number.to_string() == number)
    }

    pub fn pulls_with(&self, commit: &str) -> Vec<&PullRecord> {
        let has_it = |record: &&PullRecord| {
            record.merge.as_ref().is_some_and(|merge| merge.commit == commit)
                || self.commits(record).iter().any(|own| own.id == commit)
        };
        self.pulls.iter().filter(has_it).collect()
    }

    pub fn commits(&self, record: &PullRecord) -> Vec<Commit> {
        let range = format!("{}..{}", record.base, record.pull.head);
        let log = self.git("log -z --reverse --format=%H%n%ae%n%B").arg(range).text();
        let read = |entry: &str| {
            let mut parts = entry.splitn(3, '\n').map(str::to_owned);
            Some(Commit { id: parts.next()?, email: parts.next()?, message: parts.next()? })
        };
        log.split('\0').filter_map(read).collect()
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        self.git("cat-file -e").arg(commit).output().code == Some(0)
    }

    pub fn git(&self, words: impl AsRef<str>) -> Cli {
        let mut git = clean_command("git", &self.repo);
        git.current_dir(&self.repo).env("GIT_CONFIG_NOSYSTEM", "1");
        Cli::new(git).words(words)
    }

    pub fn add_comment(&mut self, number: u64, author: &str, body: &str) -> Comment {
        let comment = Comment { id: self.next_id(), author: author.to_owned(), body: body.to_owned() };
        self.comments.push((number, comment.clone()));
        comment
    }

    pub fn comments_on(&self, number: u64) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(move |(on, _)| *on == number).map(|(_, comment)| comment)
    }

    pub fn edit_comment(&mut self, id: &str, body: &str) -> Option<Comment> {
        let (_, comment) = self.comments.iter_mut().find(|(_, comment)| comment.id.to_string() == id)?;
        body.clone_into(&mut comment.body);
        Some(comment.clone())
    }

    /// The newest of each name.
    pub fn statuses_of(&self, commit: &str) -> Vec<Value> {
        let mut newest: Vec<Value> = Vec::new();
        for (_, status) in self.statuses.iter().filter(|(on, _)| on == commit) {
            newest.retain(|old| old["context"] != status["context"] || old["name"] != status["name"]);
            newest.push(status.clone());
        }
        newest
    }

    /// Serves what both forges keep under `hooks`, where an edit replaces the fields that it names.
    pub fn serve_hooks(&mut self, request: &Request, rest: &[&str]) -> Option<Response> {
        let id = rest.first().and_then(|id| id.parse::<u64>().ok());
        let at = self.hooks.iter().position(|hook| hook["id"].as_u64() == id);
        let edit = if self.forge == Forge::GitLab { "PUT" } else { "PATCH" };
        let mut hook = request.json();
        Some(match (request.method.as_str(), rest) {
            ("GET", []) => self.page(request, self.hooks.iter().map(without_secret).collect()),
            ("POST", []) => {
                hook["id"] = self.next_id().into();
                self.hooks.push(hook.clone());
                Response::json(201, &without_secret(&hook))
            }
            ("DELETE", [_]) => Response::json(204, &self.hooks.remove(at?)),
            (method, [_]) if method == edit => {
                self.hooks[at?].as_object_mut()?.append(hook.as_object_mut()?);
                Response::json(200, &without_secret(&self.hooks[at?]))
            }
            _ => return None,
        })
    }

    pub fn receivers(&self, event: &str) -> Vec<Webhook> {
        let wants = |hook: &&Value| match event {
            "Push Hook" => hook["push_events"] == true,
            "Merge Request Hook" => hook["merge_requests_events"] == true,
            _ => hook["events"].as_array().is_some_and(|events| events.iter().any(|wanted| wanted == event)),
        };
        self.hooks.iter().filter(wants).map(receiver).collect()
    }

    /// Both forges page with `page` and `per_page`, and link to the next page.
    pub fn page(&self, request: &Request, all: Vec<Value>) -> Response {
        let size = request.number("per_page").unwrap_or(20).clamp(1, self.traffic.page_size.unwrap_or(100));
        let page = request.number("page").unwrap_or(1).max(1);
        let has_more = page * size < all.len();
        let response = Response::json(200, &Value::Array(all.into_iter().skip((page - 1) * size).take(size).collect()));
        let link = |page: usize, relation: &str| {
            let mut query = request.query.clone();
            query.insert("page".to_owned(), page.to_string());
            let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&query).finish();
            format!("<{}{}?{query}>; rel=\"{relation}\"", self.url, request.path)
        };
        let links = [Some(link(1, "first")), has_more.then(|| link(page + 1, "next"))];
        response.with("Link", links.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

pub(super) fn app_login() -> String {
    format!("{BOT}[bot]")
}

pub(super) fn receiver(hook: &Value) -> Webhook {
    let field = |github: &str, gitlab: &str| hook["config"][github].as_str().or(hook[gitlab].as_str());
    let [url, secret] = [field("url", "url"), field("secret", "token")].map(|text| text.unwrap_or_default().to_owned());
    Webhook { url, secret }
}

fn without_secret(hook: &Value) -> Value {
    let mut hook = hook.clone();
    hook.as_object_mut().and_then(|fields| fields.remove("token"));
    if let Some(secret) = hook.pointer_mut("/config/secret") {
        *secret = "********".into();
    }
    hook
}
