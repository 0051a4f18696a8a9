//! Gitea and Forgejo. Much of their API is the same as GitHub's.

use chrono::{DateTime, Utc};
use reqwest::Method;
use serde_json::json;

use super::github::GitHub;
use super::http::Api;
use super::{Account, Authors, Comment, Dialect, ForgeError, PullRequest, Result, Status, reading};

pub(super) struct Gitea;

impl Dialect for Gitea {
    /// A token does not tell its scopes, so one that may only read shows when a write is tried.
    fn missing(&self, api: &Api, installs_webhook: bool) -> Result<Vec<String>> {
        let permissions = api.get("")?["permissions"].take();
        Ok(reading::unmet([
            (
                permissions["push"] == true,
                "Statuses cannot be set. Give the token's account write access to the repository.",
            ),
            (
                permissions["admin"] == true,
                "Nobody's write access can be looked up, so each commit waits for a person to allow its preview. Make \
                 the token's account an administrator of the repository.",
            ),
            (
                !installs_webhook || permissions["admin"] == true,
                "The webhook cannot be installed. That takes an administrator of the repository.",
            ),
            (
                api.probe("issues?type=pulls&limit=1")?.is_some(),
                "Comments cannot be written. Make a token that also has the scope write:issue.",
            ),
        ]))
    }

    fn token_end(&self, _: &Api) -> Result<Option<DateTime<Utc>>> {
        Ok(None)
    }

    fn webhooks(&self, api: &Api) -> Result<Vec<(u64, String)>> {
        GitHub.webhooks(api)
    }

    /// Not every version changes the secret in an edit. The new webhook comes first, so that no event is missed.
    fn save_webhook(&self, api: &Api, old: Option<u64>, url: &str, secret: &str) -> Result<()> {
        let config = json!({"url": url, "secret": secret, "content_type": "json"});
        let events = ["push", "pull_request_only", "pull_request_sync"];
        api.write(
            &Method::POST,
            "hooks",
            &json!({"type": "gitea", "active": true, "events": events, "config": config}),
        )?;
        old.map_or(Ok(()), |id| api.delete(&format!("hooks/{id}")))
    }

    fn open_pull_requests(&self, api: &Api) -> Result<Vec<PullRequest>> {
        match api.list("pulls?state=open&sort=oldest", reading::pull_request) {
            // An empty repository has no such list, nor has a mirror, or one whose pull requests are switched off.
            Err(ForgeError::NotFound(_)) => api.get("").map(|_| Vec::new()),
            listed => listed,
        }
    }

    fn pull_request(&self, api: &Api, number: u64) -> Result<PullRequest> {
        GitHub.pull_request(api, number)
    }

    fn pull_requests_of(&self, api: &Api, commit: &str) -> Result<Vec<PullRequest>> {
        match api.find(&format!("commits/{commit}/pull"))? {
            Some(pull) => Ok(vec![reading::pull_request(&pull).ok_or_else(|| api.unreadable())?]),
            // A project that is hidden from the token answers in the same way.
            None => api.get("").map(|_| Vec::new()),
        }
    }

    fn may_write(&self, api: &Api, account: &Account) -> Result<bool> {
        GitHub.may_write(api, account)
    }

    fn approvers(&self, api: &Api, number: u64) -> Result<Vec<Account>> {
        GitHub.approvers(api, number)
    }

    fn authors(&self, api: &Api, number: u64) -> Result<Authors> {
        let path = format!("pulls/{number}/commits?verification=false&files=false");
        let commits = api.list(&path, reading::commit_authors)?;
        Ok(reading::joined(&commits, !commits.is_empty()))
    }

    fn account(&self, api: &Api, login: &str) -> Result<Option<Account>> {
        GitHub.account(api, login)
    }

    /// This list comes whole, whatever page is asked for.
    fn comments(&self, api: &Api, number: u64) -> Result<Vec<Comment>> {
        let comments = api.get(&format!("issues/{number}/comments"))?;
        Ok(comments.as_array().ok_or_else(|| api.unreadable())?.iter().filter_map(reading::comment).collect())
    }

    fn save_comment(&self, api: &Api, number: u64, old: Option<u64>, body: &str) -> Result<()> {
        GitHub.save_comment(api, number, old, body)
    }

    fn set_status(&self, api: &Api, commit: &str, status: &Status) -> Result<()> {
        GitHub.set_status(api, commit, status)
    }
}
