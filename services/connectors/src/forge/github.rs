//! GitHub, Enterprise Server and Enterprise Cloud.

use chrono::{DateTime, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use super::http::Api;
use super::{Account, Authors, Comment, Dialect, PullRequest, PullState, Result, Status, reading};

const MAX_LISTED_COMMITS: usize = 250;

pub(super) struct GitHub;

impl Dialect for GitHub {
    fn missing(&self, api: &Api, installs_webhook: bool) -> Result<Vec<String>> {
        match api.grant()? {
            Some(grant) => Ok(missing_of_app(&grant.permissions, installs_webhook)),
            None => missing_of_token(api, installs_webhook),
        }
    }

    fn token_end(&self, api: &Api) -> Result<Option<DateTime<Utc>>> {
        if api.grant()?.is_some() {
            return Ok(None);
        }
        let answer = api.call(&Method::GET, "/user", None)?;
        let end = answer.header("github-authentication-token-expiration").map(|end| end.replace("UTC", "+0000"));
        Ok(end.and_then(|end| DateTime::parse_from_str(&end, "%F %T %z").ok()).map(|end| end.to_utc()))
    }

    fn webhooks(&self, api: &Api) -> Result<Vec<(u64, String)>> {
        api.list("hooks", reading::webhook)
    }

    fn save_webhook(&self, api: &Api, old: Option<u64>, url: &str, secret: &str) -> Result<()> {
        let config = json!({"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"});
        let hook = json!({"active": true, "events": ["push", "pull_request"], "config": config});
        match old {
            Some(id) => api.write(&Method::PATCH, &format!("hooks/{id}"), &hook),
            None => api.write(&Method::POST, "hooks", &hook),
        }
    }

    fn open_pull_requests(&self, api: &Api) -> Result<Vec<PullRequest>> {
        api.poll("pulls?state=open&sort=created&direction=asc", reading::pull_request)
    }

    fn pull_request(&self, api: &Api, number: u64) -> Result<PullRequest> {
        reading::pull_request(&api.get(&format!("pulls/{number}"))?).ok_or_else(|| api.unreadable())
    }

    /// A list does not say who merged.
    fn pull_requests_of(&self, api: &Api, commit: &str) -> Result<Vec<PullRequest>> {
        let listed = api.list(&format!("commits/{commit}/pulls"), reading::pull_request)?;
        let merged = listed.iter().filter(|pull| pull.state == PullState::Merged);
        merged.map(|pull| self.pull_request(api, pull.number)).collect()
    }

    fn may_write(&self, api: &Api, account: &Account) -> Result<bool> {
        let answer = api.find(&format!("collaborators/{}/permission", reading::escaped(&account.login)))?;
        Ok(answer.is_some_and(|answer| reading::grants_write(&answer, account)))
    }

    fn approvers(&self, api: &Api, number: u64) -> Result<Vec<Account>> {
        api.list(&format!("pulls/{number}/reviews"), reading::verdict).map(reading::approvers)
    }

    fn authors(&self, api: &Api, number: u64) -> Result<Authors> {
        let commits = api.list(&format!("pulls/{number}/commits"), reading::commit_authors)?;
        Ok(reading::joined(&commits, commits.len() < MAX_LISTED_COMMITS))
    }

    fn account(&self, api: &Api, login: &str) -> Result<Option<Account>> {
        Ok(api.find(&format!("/users/{}", reading::escaped(login)))?.as_ref().and_then(reading::account))
    }

    fn comments(&self, api: &Api, number: u64) -> Result<Vec<Comment>> {
        api.list(&format!("issues/{number}/comments"), reading::comment)
    }

    fn save_comment(&self, api: &Api, number: u64, old: Option<u64>, body: &str) -> Result<()> {
        match old {
            Some(id) => api.write(&Method::PATCH, &format!("issues/comments/{id}"), &json!({"body": body})),
            None => api.write(&Method::POST, &format!("issues/{number}/comments"), &json!({"body": body})),
        }
    }

    fn set_status(&self, api: &Api, commit: &str, status: &Status) -> Result<()> {
        api.write(&Method::POST, &format!("statuses/{commit}"), &reading::status_body(status))
    }
}

fn missing_of_app(permissions: &Value, installs_webhook: bool) -> Vec<String> {
    let writes = |name: &str| permissions[name] == "write";
    reading::unmet([
        (permissions["contents"].is_string(), "Commits cannot be fetched. Grant the App read access to Contents."),
        (writes("pull_requests"), "Comments cannot be written. Grant the App write access to Pull requests."),
        (writes("statuses"), "Statuses cannot be set. Grant the App write access to Commit statuses."),
        (
            !installs_webhook || writes("repository_hooks"),
            "The webhook cannot be installed. Grant the App write access to Webhooks.",
        ),
    ])
}

/// Only a classic token tells its scopes. What a fine-grained one may write shows when it is tried.
fn missing_of_token(api: &Api, installs_webhook: bool) -> Result<Vec<String>> {
    let answer = api.call(&Method::GET, "", None)?;
    let repository = api.accept(&answer)?;
    let suffices = |scope: &str| scope == "repo" || (scope == "public_repo" && repository["private"] == false);
    let has_scope = answer.header("x-oauth-scopes").is_none_or(|scopes| scopes.split(',').map(str::trim).any(suffices));
    Ok(reading::unmet([
        (has_scope, "Comments and statuses cannot be written. Give the token the scope repo."),
        (
            repository["permissions"]["push"] == true,
            "Statuses cannot be set. Give the token's account write access to the repository.",
        ),
        (
            api.probe("pulls?per_page=1")?.is_some(),
            "Pull requests cannot be read. Grant the token write access to Pull requests.",
        ),
        (
            !installs_webhook || api.probe("hooks?per_page=1")?.is_some(),
            "The webhook cannot be installed. Make the token's account an admin of the repository, and grant the \
             token write access to Webhooks.",
        ),
    ]))
}
