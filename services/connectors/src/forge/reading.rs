//! Reads the shapes that forges share. Gitea's follow GitHub's.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::{Account, Authors, Comment, PullRequest, PullState, Status, StatusState};
use crate::git::is_commit_id;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) fn escaped(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED).to_string()
}

pub(super) fn is_login(text: &str) -> bool {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.[]".contains(c));
    is_plain && text.len() <= 255 && text.contains(|c| c != '.')
}

/// Gitea gives deleted and made-up users ids of zero and below.
pub(super) fn account(user: &Value) -> Option<Account> {
    let login = user["login"].as_str().or(user["username"].as_str()).filter(|login| is_login(login))?;
    Some(Account { id: user["id"].as_u64().filter(|id| *id > 0)?.to_string(), login: login.to_owned() })
}

/// A pull request outlives its author's account.
pub(super) fn account_or_ghost(user: &Value) -> Account {
    account(user).unwrap_or_else(|| Account { id: "0".to_owned(), login: "ghost".to_owned() })
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn commit_id(value: &Value) -> Option<String> {
    value.as_str().filter(|id| is_commit_id(id)).map(str::to_ascii_lowercase)
}

pub(super) fn web_url(value: &Value) -> String {
    let url = value.as_str().and_then(|url| Url::parse(url).ok());
    url.filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from).unwrap_or_default()
}

pub(super) fn differ(head_project: &Value, base_project: &Value) -> bool {
    !head_project.is_u64() || head_project != base_project
}

pub(super) fn pull_request(pull: &Value) -> Option<PullRequest> {
    let state = match pull["state"].as_str()? {
        _ if pull["merged"] == true || pull["merged_at"].is_string() => PullState::Merged,
        "open" => PullState::Open,
        _ => PullState::Closed,
    };
    Some(PullRequest {
        number: pull["number"].as_u64()?,
        title: text(&pull["title"]),
        url: web_url(&pull["html_url"]),
        author: account_or_ghost(&pull["user"]),
        head_commit: commit_id(&pull["head"]["sha"])?,
        head_branch: text(&pull["head"]["ref"]),
        base_branch: pull["base"]["ref"].as_str()?.to_owned(),
        // Gitea's AGit flow opens a pull request without a branch, and needs no right to push for it.
        is_from_fork: differ(&pull["head"]["repo"]["id"], &pull["base"]["repo"]["id"])
            || (state == PullState::Open && text(&pull["head"]["ref"]).starts_with("refs/pull/")),
        is_draft: pull["draft"] == true,
        state,
        // Before the merge, GitHub puts its trial merge here.
        merge_commit: commit_id(&pull["merge_commit_sha"]).filter(|_| state == PullState::Merged),
        merged_by: account(&pull["merged_by"]),
    })
}

pub(super) fn comment(comment: &Value) -> Option<Comment> {
    let author = account(&comment["user"]).or_else(|| account(&comment["author"]))?;
    Some(Comment { id: comment["id"].as_u64()?, author, body: text(&comment["body"]) })
}

pub(super) fn webhook(hook: &Value) -> Option<(u64, String)> {
    Some((hook["id"].as_u64()?, hook["config"]["url"].as_str().or(hook["url"].as_str())?.to_owned()))
}

/// Who reviewed and whether they approved. A review that only comments changes nothing.
pub(super) fn verdict(review: &Value) -> Option<(Account, bool)> {
    let approves = match review["state"].as_str()? {
        "APPROVED" => review["dismissed"] != true,
        "CHANGES_REQUESTED" | "REQUEST_CHANGES" | "DISMISSED" => false,
        _ => return None,
    };
    Some((account(&review["user"])?, approves))
}

/// Takes verdicts oldest first.
pub(super) fn approvers(verdicts: Vec<(Account, bool)>) -> Vec<Account> {
    let newest: BTreeMap<Account, bool> = verdicts.into_iter().collect();
    newest.into_iter().filter_map(|(account, approves)| approves.then_some(account)).collect()
}

pub(super) fn commit_authors(commit: &Value) -> Option<Authors> {
    let emails = ["/commit/author/email", "/commit/committer/email", "/author_email", "/committer_email"];
    Some(Authors {
        accounts: [&commit["author"], &commit["committer"]].into_iter().filter_map(account).collect(),
        emails: emails.iter().filter_map(|field| commit.pointer(field)?.as_str()).map(str::to_owned).collect(),
        messages: commit["commit"]["message"]
            .as_str()
            .or(commit["message"].as_str())
            .map(str::to_owned)
            .into_iter()
            .collect(),
        is_complete: true,
    })
}

pub(super) fn joined(commits: &[Authors], is_complete: bool) -> Authors {
    let accounts: BTreeSet<_> = commits.iter().flat_map(|commit| &commit.accounts).cloned().collect();
    let emails: BTreeSet<_> = commits.iter().flat_map(|commit| &commit.emails).cloned().collect();
    let messages = commits.iter().flat_map(|commit| &commit.messages).cloned().collect();
    Authors { accounts: accounts.into_iter().collect(), emails: emails.into_iter().collect(), messages, is_complete }
}

/// The answer is about a login, which may have passed to another account.
pub(super) fn grants_write(answer: &Value, asked: &Account) -> bool {
    let is_same = account(&answer["user"]).is_some_and(|found| found.id == asked.id);
    is_same && matches!(answer["permission"].as_str(), Some("write" | "admin" | "owner"))
}

pub(super) fn status_body(status: &Status) -> Value {
    let word = match status.state {
        StatusState::Pending | StatusState::Running => "pending",
        StatusState::Success => "success",
        StatusState::Failure => "failure",
        StatusState::Canceled => "error",
    };
    json!({"state": word, "context": status.name, "description": status.description, "target_url": status.url})
}

/// The sentences whose condition is not met.
pub(super) fn unmet<const N: usize>(needs: [(bool, &str); N]) -> Vec<String> {
    needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, sentence)| sentence.to_owned()).collect()
}
