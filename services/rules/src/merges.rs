//! Merged pull requests: who had a part in one, and when a forge's answer about a commit can be relied on.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::signing::{Authors, Part};

/// How many of a run's commits the forge is asked about. Each costs up to four calls.
pub const MOST_COMMITS: usize = 100;
/// A forge can announce a merge's commit before it has noted the merge, so an early "none" is asked about again.
const SETTLING: TimeDelta = TimeDelta::seconds(60);
/// How long signing waits for a forge that has neither answered nor failed.
const PATIENCE: TimeDelta = TimeDelta::seconds(30);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Survives a renaming, which the login does not.
    pub id: String,
    pub login: String,
}

/// A merged pull request, as its forge described it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    /// The forge, such as `github.com`. Ids of accounts mean something only there.
    pub site: String,
    pub number: i64,
    pub title: String,
    pub url: String,
    pub base_branch: String,
    pub head_commit: String,
    pub author: Account,
    pub merged_by: Option<Account>,
    /// Those whose approval stood.
    pub reviewers: Vec<Account>,
    /// The accounts and folded addresses that wrote or committed its own commits, which a squash hides.
    pub writers: Vec<Account>,
    pub emails: Vec<String>,
    pub lists_all_commits: bool,
}

/// A forge account that is known to be a person's.
#[derive(Debug, Clone)]
pub struct Tie {
    pub site: String,
    pub account: Account,
    pub person: String,
}

#[derive(Debug, Clone, Default)]
pub struct Ties(pub Vec<Tie>);

impl Ties {
    pub fn person(&self, site: &str, account: &Account) -> Option<&str> {
        self.0.iter().find(|tie| tie.site == site && tie.account.id == account.id).map(|tie| tie.person.as_str())
    }

    /// An account that is tied to nobody is taken for the person of its name, which errs toward asking someone else.
    pub fn belongs_to(&self, person: &str, site: &str, account: &Account) -> bool {
        self.person(site, account).map_or_else(|| person.eq_ignore_ascii_case(&account.login), |tied| tied == person)
    }

    /// For a push, whose webhook is kept with a login and no id.
    pub fn has_login(&self, person: &str, login: &str) -> bool {
        self.0.iter().any(|tie| tie.person == person && tie.account.login.eq_ignore_ascii_case(login))
    }
}

impl Pull {
    /// Reviewing is no part in the change.
    pub fn part_of(&self, person: &str, emails: &[String], ties: &Ties) -> Option<Part> {
        let (is_theirs, pull) = (|account: &Account| ties.belongs_to(person, &self.site, account), self.number);
        if is_theirs(&self.author) {
            Some(Part::OpenedPull { pull })
        } else if self.writers.iter().any(is_theirs) || emails.iter().any(|email| self.emails.contains(email)) {
            Some(Part::WroteInPull { pull })
        } else {
            self.merged_by.iter().any(is_theirs).then_some(Part::MergedPull { pull })
        }
    }
}

/// What a forge has said about one commit.
#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub names_a_pull: bool,
    pub first_asked_at: DateTime<Utc>,
    pub asked_at: DateTime<Utc>,
}

impl Answer {
    /// When it is asked a last time. `None` if it is final.
    pub fn settles_at(self) -> Option<DateTime<Utc>> {
        Some(self.first_asked_at + SETTLING).filter(|at| !self.names_a_pull && self.asked_at < *at)
    }

    /// For a lookup that began at `since`.
    pub fn is_outdated(self, since: DateTime<Utc>, now: DateTime<Utc>) -> bool {
        self.settles_at().is_some_and(|at| self.asked_at < since || at <= now)
    }
}

/// How far the lookup of a plan's pull requests has come.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub answered: bool,
    /// The plan has more than [`MOST_COMMITS`].
    pub is_partial: bool,
    pub has_failed: bool,
    pub since: DateTime<Utc>,
}

impl Progress {
    pub fn authors<'a>(self, pulls: impl IntoIterator<Item = &'a Pull>, now: DateTime<Utc>) -> Authors {
        if self.answered && !self.is_partial && pulls.into_iter().all(|pull| pull.lists_all_commits) {
            Authors::Known
        } else if self.answered || self.has_failed || !(self.since..self.since + PATIENCE).contains(&now) {
            Authors::Unknown
        } else {
            Authors::BeingAsked
        }
    }
}

#[cfg(test)]
mod tests;
