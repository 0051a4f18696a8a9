//! The private project `owner/infra` on a real Gitea.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

use super::{Gitea, OWNER, PASSWORD};
use crate::forges::{Backend, Comment, Pull, Status};
use crate::{Json, wait_until};

/// Those that the guide asks for.
const SCOPES: [&str; 3] = ["write:repository", "write:issue", "read:user"];

pub(crate) struct GiteaProject(Gitea);

impl GiteaProject {
    pub fn start() -> GiteaProject {
        let gitea = Gitea::start();
        gitea.api("POST", "/user/repos", &json!({"name": "infra", "private": true, "default_branch": "main"}));
        GiteaProject(gitea)
    }

    #[track_caller]
    fn api(&self, user: &str, method: &str, path: &str, body: &Value) -> Value {
        self.0.api_as(user, method, &format!("/repos/{OWNER}/infra/{path}"), body)
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.api(OWNER, "GET", path, &json!({}))
    }
}

impl Backend for GiteaProject {
    fn urls(&self) -> (String, String) {
        (format!("{}/{OWNER}/infra.git", self.0.url), format!("{}/api/v1", self.0.url))
    }

    fn add_user(&self, name: &str, role: &str) -> String {
        self.0.add_user(name);
        self.api(OWNER, "PUT", &format!("collaborators/{name}"), &json!({"permission": role}));
        let token = json!({"name": "test", "scopes": SCOPES});
        self.0.api_as(name, "POST", &format!("/users/{name}/tokens"), &token)["sha1"].text().to_owned()
    }

    fn remote(&self, user: &str, is_fork: bool) -> String {
        if is_fork && self.0.call(user, "GET", &format!("/repos/{user}/infra"), &json!({})).status == 404 {
            self.api(user, "POST", "forks", &json!({}));
        }
        let owner = if is_fork { user } else { OWNER };
        let mut url = Url::parse(&format!("{}/{owner}/infra.git", self.0.url)).expect("Gitea's address");
        url.set_username(user).and(url.set_password(Some(PASSWORD))).expect("an address that takes a login");
        url.into()
    }

    /// Gitea learns from a queue that the project is no longer empty, and refuses pull requests until then.
    fn pushed(&self, _user: &str, _branch: &str, _commit: &str, _is_fork: bool) {
        let project = || self.0.api("GET", &format!("/repos/{OWNER}/infra"), &json!({}));
        wait_until("Gitea to see the first push", || project()["empty"] == false);
    }

    fn open(&self, pull: &Pull, title: &str) -> u64 {
        let head = if pull.is_from_fork { format!("{}:{}", pull.author, pull.branch) } else { pull.branch.clone() };
        let opened = self.api(&pull.author, "POST", "pulls", &json!({"title": title, "head": head, "base": "main"}));
        opened["number"].as_u64().expect("a pull request's number")
    }

    fn approve(&self, user: &str, pull: &Pull) {
        self.api(user, "POST", &format!("pulls/{}/reviews", pull.number), &json!({"event": "APPROVED"}));
    }

    fn merge(&self, user: &str, pull: &Pull, is_squash: bool) -> String {
        let path = format!("/repos/{OWNER}/infra/pulls/{}/merge", pull.number);
        let how = json!({"Do": if is_squash { "squash" } else { "merge" }, "head_commit_id": pull.head});
        wait_until("Gitea to find the pull request mergeable", || {
            let reply = self.0.call(user, "POST", &path, &how);
            assert!(matches!(reply.status, 200 | 405 | 409), "Gitea refused the merge: {reply:?}");
            reply.status == 200
        });
        self.get(&format!("pulls/{}", pull.number))["merge_commit_sha"].text().to_owned()
    }

    fn close(&self, pull: &Pull) {
        self.api(OWNER, "PATCH", &format!("pulls/{}", pull.number), &json!({"state": "closed"}));
    }

    fn comment(&self, user: &str, pull: &Pull, body: &str) {
        self.api(user, "POST", &format!("issues/{}/comments", pull.number), &json!({"body": body}));
    }

    fn delete_comment(&self, id: u64) {
        self.api(OWNER, "DELETE", &format!("issues/comments/{id}"), &json!({}));
    }

    fn comments(&self, pull: &Pull) -> Vec<Comment> {
        let read = |comment: &Value| Comment {
            id: comment["id"].as_u64().expect("a comment's id"),
            author: comment["user"]["login"].text().to_owned(),
            body: comment["body"].text().to_owned(),
        };
        self.get(&format!("issues/{}/comments", pull.number)).list().iter().map(read).collect()
    }

    fn statuses(&self, commit: &str) -> BTreeMap<String, Status> {
        let read = |status: &Value| {
            let [name, state, description, url] =
                ["context", "status", "description", "target_url"].map(|field| status[field].text());
            (name.to_owned(), Status::new(state, description, url))
        };
        let combined = self.get(&format!("commits/{commit}/status?limit=50"));
        combined["statuses"].as_array().into_iter().flatten().map(read).collect()
    }

    fn rendered(&self, markdown: &str) -> String {
        let text = json!({"Text": markdown, "Mode": "comment", "Context": format!("/{OWNER}/infra")});
        self.0.call(OWNER, "POST", &format!("/repos/{OWNER}/infra/markup"), &text).body
    }

    fn webhooks(&self) -> Vec<String> {
        self.get("hooks").list().iter().map(|hook| hook["config"]["url"].text().to_owned()).collect()
    }
}
