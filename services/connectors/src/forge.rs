//! One interface over the APIs of GitHub, GitLab and Gitea or Forgejo. GitLab's merge requests are pull requests here.
//!
//! Every call blocks, and every call that writes can be repeated without harm.

mod access;
mod answer;
mod app;
mod error;
mod gitea;
mod github;
mod gitlab;
mod http;
mod memory;
mod model;
mod paging;
mod project;
mod reading;
#[cfg(test)]
mod tests;

use chrono::{DateTime, Utc};

pub use self::access::Access;
pub use self::error::ForgeError;
use self::http::Api;
pub use self::model::{Account, Authors, Check, Comment, PullRequest, PullState, Status, StatusState};
pub use self::project::{Kind, Overrides, Project};
use crate::address::Allowed;
use crate::git::{Credentials, is_commit_id};

type Result<T> = std::result::Result<T, ForgeError>;

/// A connection to one project. Open one for each piece of work: the address is judged when it is opened.
pub struct Forge {
    api: Api,
    dialect: &'static dyn Dialect,
}

/// What differs between forges. The rules that they share are in [`Forge`].
trait Dialect: Sync {
    fn missing(&self, api: &Api, installs_webhook: bool) -> Result<Vec<String>>;
    /// When a token that a person supplied ends, if the forge tells.
    fn token_end(&self, api: &Api) -> Result<Option<DateTime<Utc>>>;
    /// Each webhook's id and address.
    fn webhooks(&self, api: &Api) -> Result<Vec<(u64, String)>>;
    /// Replaces the webhook with the id `old`, or adds one.
    fn save_webhook(&self, api: &Api, old: Option<u64>, url: &str, secret: &str) -> Result<()>;
    fn open_pull_requests(&self, api: &Api) -> Result<Vec<PullRequest>>;
    fn pull_request(&self, api: &Api, number: u64) -> Result<PullRequest>;
    fn pull_requests_of(&self, api: &Api, commit: &str) -> Result<Vec<PullRequest>>;
    fn may_write(&self, api: &Api, account: &Account) -> Result<bool>;
    fn approvers(&self, api: &Api, number: u64) -> Result<Vec<Account>>;
    fn authors(&self, api: &Api, number: u64) -> Result<Authors>;
    fn account(&self, api: &Api, login: &str) -> Result<Option<Account>>;
    /// Oldest first.
    fn comments(&self, api: &Api, number: u64) -> Result<Vec<Comment>>;
    fn save_comment(&self, api: &Api, number: u64, old: Option<u64>, body: &str) -> Result<()>;
    fn set_status(&self, api: &Api, commit: &str, status: &Status) -> Result<()>;
}

impl Forge {
    /// Looks the name up, and connects to nothing.
    pub fn open(project: &Project, access: &Access, allowed: &Allowed) -> Result<Forge> {
        let dialect: &dyn Dialect = match project.kind {
            Kind::GitHub => &github::GitHub,
            Kind::GitLab => &gitlab::GitLab,
            Kind::Gitea => &gitea::Gitea,
        };
        Ok(Forge { api: Api::open(project, access, allowed)?, dialect })
    }

    /// Fails if the project cannot be seen at all. Changes nothing.
    pub fn check(&self, installs_webhook: bool) -> Result<Check> {
        // An App's token has the permissions of the moment when it was made.
        self.forget_token();
        Ok(Check {
            account: self.me()?,
            missing: self.dialect.missing(&self.api, installs_webhook)?,
            token_expires_at: self.dialect.token_end(&self.api)?,
        })
    }

    /// Whose credentials these are. It always asks the forge, so it also proves that they still work.
    pub fn me(&self) -> Result<Account> {
        self.api.ask_who()
    }

    /// For fetching over HTTP. Ask before each fetch and store nothing: an App's token lasts an hour.
    pub fn git_credentials(&self) -> Result<Credentials> {
        let username = (self.api.project.kind == Kind::GitLab).then(|| "oauth2".to_owned());
        Ok(Credentials::Token { username, token: self.api.token()? })
    }

    /// After git was refused with [`Forge::git_credentials`]. True if asking again gives other credentials.
    pub fn forget_token(&self) -> bool {
        self.api.forget_token()
    }

    /// Leaves exactly one webhook to `url`, for pushes and pull requests, with this secret.
    pub fn install_webhook(&self, url: &str, secret: &str) -> Result<()> {
        let ids = self.webhooks_to(url)?;
        self.api.conceal(secret);
        self.dialect.save_webhook(&self.api, ids.first().copied(), url, secret)?;
        ids.iter().skip(1).try_for_each(|id| self.api.delete(&format!("hooks/{id}")))
    }

    pub fn remove_webhook(&self, url: &str) -> Result<()> {
        self.webhooks_to(url)?.iter().try_for_each(|id| self.api.delete(&format!("hooks/{id}")))
    }

    /// All of them or an error, never a part. The list can change between its pages, so read a pull request that is
    /// missing from it before taking it for closed.
    pub fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        let mut pulls = self.dialect.open_pull_requests(&self.api)?;
        pulls.sort_by_key(|pull| pull.number);
        pulls.dedup_by_key(|pull| pull.number);
        Ok(pulls)
    }

    /// None if the project has no such pull request.
    pub fn pull_request(&self, number: u64) -> Result<Option<PullRequest>> {
        match self.dialect.pull_request(&self.api, number) {
            // A project that is hidden from the credentials answers in the same way.
            Err(ForgeError::NotFound(_)) => self.api.get("").map(|_| None),
            found => found.map(Some),
        }
    }

    /// The merged pull requests that brought `commit` as their merge or squash. GitHub and GitLab also find those
    /// that have it among their commits.
    pub fn pull_requests_of(&self, commit: &str) -> Result<Vec<PullRequest>> {
        let pulls = self.dialect.pull_requests_of(&self.api, checked_commit(commit)?)?;
        Ok(pulls.into_iter().filter(|pull| pull.state == PullState::Merged).collect())
    }

    /// Whether the account may push to the project now.
    pub fn may_write(&self, account: &Account) -> Result<bool> {
        self.dialect.may_write(&self.api, account)
    }

    /// Those whose approval stands: not dismissed, and not followed by a request for changes.
    pub fn approvers(&self, number: u64) -> Result<Vec<Account>> {
        self.dialect.approvers(&self.api, number)
    }

    /// Who wrote or committed the pull request's commits.
    pub fn authors(&self, number: u64) -> Result<Authors> {
        self.dialect.authors(&self.api, number)
    }

    /// Takes a login in any case, with or without `@`.
    pub fn account(&self, login: &str) -> Result<Option<Account>> {
        let login = login.trim().trim_start_matches('@');
        if reading::is_login(login) { self.dialect.account(&self.api, login) } else { Ok(None) }
    }

    /// Our comment with this marker. One that another account wrote does not count, whatever it holds.
    pub fn find_comment(&self, number: u64, marker: &str) -> Result<Option<Comment>> {
        let (me, first_line) = (self.api.me()?, marker_line(marker));
        let is_ours = |comment: &Comment| comment.author.id == me.id && comment.body.starts_with(&first_line);
        Ok(self.dialect.comments(&self.api, number)?.into_iter().find(is_ours))
    }

    /// Edits our comment with this marker, or adds it if there is none. A marker is a few plain words that tell this
    /// comment from our others. A body beyond [`Kind::comment_limit`] is cut, so shorten it with more care first.
    pub fn put_comment(&self, number: u64, marker: &str, body: &str) -> Result<()> {
        let body = comment_text(self.api.project.kind, marker, body);
        let save = |old| self.dialect.save_comment(&self.api, number, old, &body);
        match self.find_comment(number, marker)? {
            Some(old) if old.body.trim_end() == body.trim_end() => Ok(()),
            Some(old) => match save(Some(old.id)) {
                Err(ForgeError::NotFound(_)) => save(None),
                saved => saved,
            },
            None => save(None),
        }
    }

    /// The name and description are shortened to what the forge takes.
    pub fn set_status(&self, commit: &str, status: &Status) -> Result<()> {
        self.dialect.set_status(&self.api, checked_commit(commit)?, &status.fitted(self.api.project.kind))
    }

    fn webhooks_to(&self, url: &str) -> Result<Vec<u64>> {
        let webhooks = self.dialect.webhooks(&self.api)?;
        Ok(webhooks.into_iter().filter(|(_, address)| address == url).map(|(id, _)| id).collect())
    }
}

/// GitLab carries out a line such as `/merge` in the name of the comment's author, unless it is indented.
fn comment_text(kind: Kind, marker: &str, body: &str) -> String {
    let body = format!("\n\n{}", body.replace(['\r', '\0'], "")).replace("\n/", "\n /");
    marker_line(marker) + &model::cut(&body, kind.comment_limit() + "\n\n".len())
}

/// No forge shows an HTML comment.
fn marker_line(marker: &str) -> String {
    let plain = marker.chars().filter(|c| c.is_ascii_alphanumeric() || " _.:/-".contains(*c));
    format!("<!-- interlock {} -->", plain.take(model::MAX_MARKER_BYTES).collect::<String>().replace("--", "-_"))
}

fn checked_commit(commit: &str) -> Result<&str> {
    if is_commit_id(commit) { Ok(commit) } else { Err(ForgeError::Invalid("That is not a commit's full id.".into())) }
}
