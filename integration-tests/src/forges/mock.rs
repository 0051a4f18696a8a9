//! A mock forge: what tests ask of it, what people do on it, and its git service.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chrono::Utc;
use serde_json::{Value, json};

use super::app::{App, Installation};
use super::server::Listener;
use super::service::answer;
use super::state::{Limit, PullRecord, State, Traffic, app_login, receiver};
use super::{Backend, Comment, OWNER, Pull, Status, github, gitlab};
use crate::Forge;

pub struct Mock {
    state: Arc<Mutex<State>>,
    listener: Arc<Listener>,
}

impl Mock {
    pub(super) fn start(forge: Forge, repo: &Path) -> Mock {
        let socket = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
        let url = format!("http://{}", socket.local_addr().expect("the listener's address"));
        std::fs::create_dir_all(repo).expect("create a repository's directory");
        let mut state = State {
            forge,
            url,
            repo: repo.to_owned(),
            users: Vec::new(),
            pulls: Vec::new(),
            comments: Vec::new(),
            statuses: Vec::new(),
            hooks: Vec::new(),
            app: None,
            last_id: 100,
            traffic: Traffic::default(),
        };
        state.git("init --bare --initial-branch main").text();
        state.git("init --bare forks").text();
        state.add_user(OWNER, "admin");
        let state = Arc::new(Mutex::new(state));
        let served = Arc::clone(&state);
        Mock { state, listener: Arc::new(Listener::serve(socket, move |request| answer(&served, request))) }
    }

    pub(super) fn share(&self) -> Mock {
        Mock { state: Arc::clone(&self.state), listener: Arc::clone(&self.listener) }
    }

    /// While it fails, the API answers 503 with the caller's token in the message. Git goes on working.
    pub fn set_failing(&self, is_failing: bool) {
        self.state().traffic.is_failing = is_failing;
    }

    /// Refuses the next call to the API, and all others for `seconds` from then.
    pub fn throttle(&self, limit: Limit, seconds: u32) {
        self.state().traffic.limit = Some((limit, seconds, None));
    }

    /// The most that a page holds, whatever is asked for.
    pub fn set_page_size(&self, size: usize) {
        self.state().traffic.page_size = Some(size);
    }

    /// While it is silent, webhooks are not sent. [`Mock::redeliver`] still has them.
    pub fn set_silent(&self, is_silent: bool) {
        self.state().traffic.is_silent = is_silent;
    }

    /// Sends every event so far, newest first.
    pub fn redeliver(&self) {
        let events = self.state().traffic.events.clone();
        events.iter().rev().for_each(|(event, payload)| self.deliver(event, payload));
    }

    /// Each call to the API so far, such as `200 GET /api/v3/user`.
    pub fn calls(&self) -> Vec<String> {
        self.state().traffic.calls.clone()
    }

    /// Makes a GitHub App, and installs it with the permissions that the guide asks for.
    pub fn install_app(&self) -> App {
        let (app, installation) = Installation::create();
        let mut state = self.state();
        state.app = Some(installation);
        state.add_user(&app_login(), "admin");
        app
    }

    /// `level` is `read` or `write`.
    pub fn set_app_permission(&self, name: &str, level: &str) {
        self.with_app(|app| app.permissions[name] = level.into());
    }

    /// Ends the App's tokens now, earlier than they said.
    pub fn expire_tokens(&self) {
        self.with_app(|app| app.tokens.iter_mut().for_each(|(_, end)| *end = Utc::now()));
    }

    pub fn tokens_issued(&self) -> usize {
        self.with_app(|app| app.tokens.len())
    }

    fn with_app<T>(&self, act: impl FnOnce(&mut Installation) -> T) -> T {
        act(self.state().app.as_mut().expect("an installed App"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, number: u64, change: impl FnOnce(&mut PullRecord)) {
        change(self.state().pulls.iter_mut().find(|record| record.pull.number == number).expect("a pull request"));
    }

    fn announce_pull(&self, number: u64) {
        let state = self.state();
        let record = state.pull(&number.to_string()).expect("a pull request");
        let (event, payload) = match state.forge {
            Forge::GitLab => {
                ("Merge Request Hook", json!({"object_attributes": gitlab::merge_request(&state, record)}))
            }
            _ => ("pull_request", json!({"number": number, "pull_request": github::pull(&state, record)})),
        };
        drop(state);
        self.announce(event, payload);
    }

    fn announce(&self, event: &'static str, payload: Value) {
        if !self.state().traffic.is_silent {
            self.deliver(event, &payload);
        }
        self.state().traffic.events.push((event, payload));
    }

    /// The state is not locked meanwhile, since the receiver may call back before it answers.
    fn deliver(&self, event: &str, payload: &Value) {
        let state = self.state();
        let (forge, receivers) = (state.forge, state.receivers(event));
        drop(state);
        for receiver in receivers {
            receiver.deliver_event(forge, event, payload).expect(202);
        }
    }

    fn set_head(&self, pull: &Pull) {
        let state = self.state();
        let namespace = if state.forge == Forge::GitLab { "merge-requests" } else { "pull" };
        let source = if pull.is_from_fork { "forks" } else { "." };
        state.git(format!("fetch {source} +refs/heads/{}:refs/{namespace}/{}/head", pull.branch, pull.number)).text();
        let base = state.git(format!("merge-base main {}", pull.head)).text().trim().to_owned();
        drop(state);
        self.change(pull.number, |record| (record.pull, record.base) = (pull.clone(), base));
    }
}

impl Backend for Mock {
    fn urls(&self) -> (String, String) {
        let state = self.state();
        let version = if state.forge == Forge::GitLab { 4 } else { 3 };
        (format!("{}/{}.git", state.url, state.path()), format!("{}/api/v{version}", state.url))
    }

    fn add_user(&self, name: &str, role: &str) -> String {
        self.state().add_user(name, role)
    }

    fn remote(&self, _user: &str, is_fork: bool) -> String {
        self.state().repo.join(if is_fork { "forks" } else { "" }).display().to_string()
    }

    fn pushed(&self, user: &str, branch: &str, commit: &str, is_fork: bool) {
        let state = self.state();
        let moved = state.pulls.iter().find(|record| record.is_open && record.pull.branch == branch);
        let moved = moved.map(|record| Pull { head: commit.to_owned(), ..record.pull.clone() });
        let mut push = json!({"ref": format!("refs/heads/{branch}"), "after": commit, "commits": [{"id": commit}]});
        let (event, field, pusher) = match state.forge {
            Forge::GitLab => ("Push Hook", "user_username", json!(user)),
            _ => ("push", "pusher", json!({"name": user, "email": null})),
        };
        push[field] = pusher;
        drop(state);
        moved.iter().for_each(|pull| self.set_head(pull));
        if !is_fork {
            self.announce(event, push);
        }
        moved.iter().for_each(|pull| self.announce_pull(pull.number));
    }

    fn open(&self, pull: &Pull, title: &str) -> u64 {
        let mut state = self.state();
        let pull = Pull { number: state.pulls.len() as u64 + 1, ..pull.clone() };
        let (title, base, approvers) = (title.to_owned(), pull.head.clone(), Vec::new());
        // Hidden as closed until its head can be fetched.
        state.pulls.push(PullRecord { pull: pull.clone(), title, base, is_open: false, merge: None, approvers });
        drop(state);
        self.set_head(&pull);
        self.change(pull.number, |record| record.is_open = true);
        self.announce_pull(pull.number);
        pull.number
    }

    fn approve(&self, user: &str, pull: &Pull) {
        self.change(pull.number, |record| record.approvers.push(user.to_owned()));
    }

    fn merge(&self, user: &str, pull: &Pull, is_squash: bool) -> String {
        let commit = self.state().merge(user, pull, is_squash);
        self.pushed(user, "main", &commit, false);
        self.announce_pull(pull.number);
        commit
    }

    fn close(&self, pull: &Pull) {
        self.change(pull.number, |record| record.is_open = false);
        self.announce_pull(pull.number);
    }

    fn comment(&self, user: &str, pull: &Pull, body: &str) {
        self.state().add_comment(pull.number, user, body);
    }

    fn delete_comment(&self, id: u64) {
        self.state().comments.retain(|(_, comment)| comment.id != id);
    }

    fn comments(&self, pull: &Pull) -> Vec<Comment> {
        self.state().comments_on(pull.number).cloned().collect()
    }

    fn statuses(&self, commit: &str) -> BTreeMap<String, Status> {
        let read = |status: &Value| {
            let text = |names: &[&str]| names.iter().find_map(|name| status[*name].as_str()).unwrap_or_default();
            let shown = Status::new(text(&["state", "status"]), text(&["description"]), text(&["target_url"]));
            (text(&["context", "name"]).to_owned(), shown)
        };
        self.state().statuses_of(commit).iter().map(read).collect()
    }

    fn webhooks(&self) -> Vec<String> {
        self.state().hooks.iter().map(|hook| receiver(hook).url).collect()
    }
}
