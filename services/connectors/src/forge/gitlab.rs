//! GitLab.com and self-managed GitLab.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use super::http::Api;
use super::reading::{self, commit_id, text};
use super::{Account, Authors, Comment, Dialect, Kind, PullRequest, PullState, Result, Status, StatusState};

const DEVELOPER: u64 = 30;

pub(super) struct GitLab;

impl Dialect for GitLab {
    fn missing(&self, api: &Api, installs_webhook: bool) -> Result<Vec<String>> {
        api.get("")?;
        let account = api.me()?;
        let token = api.probe("/personal_access_tokens/self")?;
        let scopes = token.as_ref().and_then(|token| token["scopes"].as_array());
        let is_maintainer = api.probe("hooks?per_page=1")?.is_some();
        Ok(reading::unmet([
            (
                scopes.is_none_or(|scopes| scopes.iter().any(|scope| scope == "api")),
                "Comments and statuses cannot be written. Make a token with the scope api.",
            ),
            (
                is_maintainer || self.may_write(api, &account)?,
                "Statuses cannot be set. Give the token the role Developer or Maintainer.",
            ),
            (
                !installs_webhook || is_maintainer,
                "The webhook cannot be installed. Give the token the role Maintainer.",
            ),
        ]))
    }

    /// A token ends as its day of expiry begins.
    fn token_end(&self, api: &Api) -> Result<Option<DateTime<Utc>>> {
        let token = api.probe("/personal_access_tokens/self")?.unwrap_or_default();
        let day = token["expires_at"].as_str().and_then(|day| day.parse::<NaiveDate>().ok());
        Ok(day.map(|day| day.and_time(NaiveTime::MIN).and_utc()))
    }

    fn webhooks(&self, api: &Api) -> Result<Vec<(u64, String)>> {
        api.list("hooks", reading::webhook)
    }

    fn save_webhook(&self, api: &Api, old: Option<u64>, url: &str, secret: &str) -> Result<()> {
        let hook = json!({
            "url": url, "token": secret, "push_events": true, "merge_requests_events": true,
            "push_events_branch_filter": "", "enable_ssl_verification": true,
        });
        match old {
            Some(id) => api.write(&Method::PUT, &format!("hooks/{id}"), &hook),
            None => api.write(&Method::POST, "hooks", &hook),
        }
    }

    fn open_pull_requests(&self, api: &Api) -> Result<Vec<PullRequest>> {
        api.list("merge_requests?state=opened&order_by=created_at&sort=asc", merge_request)
    }

    fn pull_request(&self, api: &Api, number: u64) -> Result<PullRequest> {
        merge_request(&api.get(&format!("merge_requests/{number}"))?).ok_or_else(|| api.unreadable())
    }

    fn pull_requests_of(&self, api: &Api, commit: &str) -> Result<Vec<PullRequest>> {
        api.list(&format!("repository/commits/{commit}/merge_requests"), merge_request)
    }

    /// `all` includes those who are members through a group.
    fn may_write(&self, api: &Api, account: &Account) -> Result<bool> {
        let Ok(id) = account.id.parse::<u64>() else { return Ok(false) };
        let member = api.find(&format!("members/all/{id}"))?.unwrap_or_default();
        Ok(member["state"] == "active" && member["access_level"].as_u64().is_some_and(|level| level >= DEVELOPER))
    }

    fn approvers(&self, api: &Api, number: u64) -> Result<Vec<Account>> {
        let approvals = api.get(&format!("merge_requests/{number}/approvals"))?;
        let approvals = approvals["approved_by"].as_array().ok_or_else(|| api.unreadable())?;
        Ok(approvals.iter().filter_map(|approval| reading::account(&approval["user"])).collect())
    }

    fn authors(&self, api: &Api, number: u64) -> Result<Authors> {
        let commits = api.list(&format!("merge_requests/{number}/commits"), reading::commit_authors)?;
        Ok(reading::joined(&commits, !commits.is_empty()))
    }

    fn account(&self, api: &Api, login: &str) -> Result<Option<Account>> {
        let found = api.list(&format!("/users?username={}", reading::escaped(login)), reading::account)?;
        Ok(found.into_iter().find(|account| account.login.eq_ignore_ascii_case(login)))
    }

    fn comments(&self, api: &Api, number: u64) -> Result<Vec<Comment>> {
        let written = |note: &Value| reading::comment(note).filter(|_| note["system"] != true);
        api.list(&format!("merge_requests/{number}/notes?order_by=created_at&sort=asc"), written)
    }

    fn save_comment(&self, api: &Api, number: u64, old: Option<u64>, body: &str) -> Result<()> {
        let notes = format!("merge_requests/{number}/notes");
        match old {
            Some(id) => api.write(&Method::PUT, &format!("{notes}/{id}"), &json!({"body": body})),
            None => api.write(&Method::POST, &notes, &json!({"body": body})),
        }
    }

    fn set_status(&self, api: &Api, commit: &str, status: &Status) -> Result<()> {
        let state = match status.state {
            StatusState::Pending => "pending",
            StatusState::Running => "running",
            StatusState::Success => "success",
            StatusState::Failure => "failed",
            StatusState::Canceled => "canceled",
        };
        let mut body = json!({"state": state, "name": status.name, "description": status.description});
        if let Some(url) = &status.url {
            body["target_url"] = json!(url);
        }
        let path = format!("statuses/{commit}");
        let mut answer = api.call(&Method::POST, &path, Some(&body))?;
        // A status belongs to a reference, and a commit from a fork is on no branch of the project.
        if answer.status == 404
            && let Some(pull) = self.open_pull_requests(api)?.iter().find(|pull| pull.head_commit == commit)
        {
            body["ref"] = json!(Kind::GitLab.head_ref(pull.number));
            answer = api.call(&Method::POST, &path, Some(&body))?;
        }
        // GitLab refuses to call an unfinished status pending or running again. It stays unfinished, as was asked.
        let is_unfinished = matches!(status.state, StatusState::Pending | StatusState::Running);
        if is_unfinished && answer.status == 400 && answer.message().contains("Cannot transition status") {
            return Ok(());
        }
        api.accept(&answer).map(drop)
    }
}

pub(super) fn merge_request(request: &Value) -> Option<PullRequest> {
    let state = match request["state"].as_str()? {
        // It is locked while it is being merged.
        "opened" | "locked" => PullState::Open,
        "merged" => PullState::Merged,
        _ => PullState::Closed,
    };
    let is_merged = state == PullState::Merged;
    let left = ["merge_commit_sha", "squash_commit_sha", "sha"].iter().find_map(|field| commit_id(&request[*field]));
    let merger = reading::account(&request["merge_user"]).or_else(|| reading::account(&request["merged_by"]));
    Some(PullRequest {
        number: request["iid"].as_u64()?,
        title: text(&request["title"]),
        url: reading::web_url(&request["web_url"]),
        author: reading::account_or_ghost(&request["author"]),
        head_commit: commit_id(&request["sha"])?,
        head_branch: text(&request["source_branch"]),
        base_branch: request["target_branch"].as_str()?.to_owned(),
        is_from_fork: reading::differ(&request["source_project_id"], &request["target_project_id"]),
        is_draft: request["draft"] == true || request["work_in_progress"] == true,
        state,
        merge_commit: left.filter(|_| is_merged),
        merged_by: merger.filter(|_| is_merged),
    })
}
