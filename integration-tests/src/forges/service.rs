//! What both mocks do alike: serve git, merge, fail and throttle.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use chrono::{TimeDelta, Utc};

use super::server::{Request, Response};
use super::state::{Limit, Merge, State};
use super::{Pull, github, gitlab};
use crate::Forge;
use crate::git_host::{packet, upload_pack};

pub(super) fn answer(state: &Mutex<State>, request: &Request) -> Response {
    let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
    if request.path.starts_with(&format!("/{}.git/", state.path())) {
        let (repo, is_known) = (state.repo.clone(), state.holder(&request.token()).is_some());
        drop(state);
        let challenge = Response::message(401, "Unauthorized").with("WWW-Authenticate", "Basic realm=\"git\"");
        return if is_known { serve_git(&repo, request) } else { challenge };
    }
    let response = state.trouble(request).unwrap_or_else(|| {
        let serve = if state.forge == Forge::GitLab { gitlab::serve } else { github::serve };
        serve(&mut state, request).unwrap_or_else(|| Response::message(404, "Not Found"))
    });
    state.traffic.calls.push(format!("{} {} {}", response.status, request.method, request.path));
    response
}

fn serve_git(repo: &Path, request: &Request) -> Response {
    let run = |flags: &[&str]| upload_pack(repo, flags, &request.body).unwrap_or_default();
    if request.method == "POST" {
        return Response::bytes(200, "application/x-git-upload-pack-result", run(&[]));
    }
    let refs = [packet("# service=git-upload-pack\n"), b"0000".to_vec(), run(&["--advertise-refs"])].concat();
    Response::bytes(200, "application/x-git-upload-pack-advertisement", refs)
}

impl State {
    pub fn merge(&mut self, user: &str, pull: &Pull, is_squash: bool) -> String {
        let tree = self.git(format!("merge-tree --write-tree main {}", pull.head)).text();
        let author = self.user(if is_squash { &pull.author } else { user }).expect("a known user");
        let second_parent = if is_squash { String::new() } else { format!("-p {}", pull.head) };
        let commit = self.git(format!("commit-tree {tree} -p main {second_parent} -m"));
        let commit = commit
            .arg(format!("Merge #{}", pull.number))
            .env("GIT_AUTHOR_NAME", &author.login)
            .env("GIT_AUTHOR_EMAIL", format!("{}+{}@users.noreply.example.com", author.id, author.login))
            .env("GIT_COMMITTER_NAME", "Forge")
            .env("GIT_COMMITTER_EMAIL", "noreply@example.com");
        let commit = commit.text().trim().to_owned();
        self.git(format!("update-ref refs/heads/main {commit}")).text();
        let record = self.pulls.iter_mut().find(|record| record.pull.number == pull.number).expect("a pull request");
        record.is_open = false;
        record.merge = Some(Merge { commit: commit.clone(), by: user.to_owned(), is_squash });
        commit
    }

    fn trouble(&mut self, request: &Request) -> Option<Response> {
        if self.traffic.is_failing {
            return Some(Response::message(503, &format!("No server could take the token {}", request.token())));
        }
        let (limit, seconds, end) = self.traffic.limit.as_mut()?;
        let end = *end.get_or_insert_with(|| Utc::now() + TimeDelta::seconds((*seconds).into()));
        let (reset, left) = (end.timestamp() + 1, (end - Utc::now()).num_seconds() + 1);
        (end > Utc::now()).then(|| match (self.forge, *limit) {
            (Forge::GitLab, _) => Response::bytes(429, "text/plain", b"Retry later".to_vec())
                .with("RateLimit-Remaining", 0)
                .with("RateLimit-Reset", reset)
                .with("Retry-After", left),
            (_, Limit::Primary) => Response::message(403, "API rate limit exceeded")
                .with("X-RateLimit-Remaining", 0)
                .with("X-RateLimit-Reset", reset),
            (_, Limit::Secondary) => Response::message(403, "You have exceeded a secondary rate limit")
                .with("X-RateLimit-Remaining", 4000)
                .with("X-RateLimit-Reset", reset + 3000)
                .with("Retry-After", left),
        })
    }
}
