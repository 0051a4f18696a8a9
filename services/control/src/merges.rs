//! What follows a merge: the pull requests behind a run, who had a part in them, and what they are told.
//!
//! A run of a repository that is connected to a forge gets a lookup when it is queued, and again when it is planned.
//! The outbox has `lookup` ask the forge, and `links` keeps the answer. None of this changes a run's status.

mod accounts;
mod links;
mod lookup;
mod outcomes;
mod preview;

pub(crate) use accounts::outdated;
use interlock_protocol::api::merges::{Authors, MergedPullRequest, Merges, Participant};
use interlock_rules::merges::{Account, MOST_COMMITS, Pull, Ties};
use interlock_store::clock;
use interlock_store::merges::{LinkedPull, Lookup};
use interlock_store::{Db, Member, OrgId, Run, RunId};
pub(crate) use outcomes::PullOutcome;

use crate::runs::Signing;
use crate::{Control, Result};

/// What the forge has said about one run's commits.
#[derive(Default)]
pub(crate) struct Merged {
    pub pulls: Vec<LinkedPull>,
    pub ties: Ties,
    lookup: Option<Lookup>,
}

impl Merged {
    pub async fn load(db: &Db<'_>, run: &Run) -> Result<Merged> {
        Ok(Merged::load_all(db, &run.org_id, vec![&run.id]).await?.pop().unwrap_or_default())
    }

    /// In the order of `runs`.
    pub async fn load_all(db: &Db<'_>, org: &OrgId, runs: Vec<&RunId>) -> Result<Vec<Merged>> {
        // The lookups are read first, so that an answer is never seen without the links that came with it.
        let mut lookups = db.merge_lookups_by_run(runs.clone()).await?;
        let (mut pulls, ties) = (db.linked_pulls_by_run(runs.clone()).await?, db.ties(org).await?);
        let of_run = |run: &RunId| Merged {
            lookup: lookups.remove(run),
            pulls: pulls.remove(run).unwrap_or_default(),
            ties: ties.clone(),
        };
        Ok(runs.into_iter().map(of_run).collect())
    }

    pub fn authors(&self) -> Authors {
        let pulls = self.pulls.iter().map(|pull| &*pull.facts);
        self.lookup.as_ref().map_or(Authors::Known, |lookup| lookup.progress().authors(pulls, clock::now()))
    }

    /// Whether someone here opened or merged a pull request that brought the commit.
    pub fn attributes(&self, members: &[Member], commit: &str) -> bool {
        let of_commit = self.pulls.iter().filter(|pull| pull.commits.iter().any(|brought| brought == commit));
        of_commit.map(|pull| &*pull.facts).any(|pull| {
            std::iter::once(&pull.author).chain(&pull.merged_by).any(|account| self.is_member(members, pull, account))
        })
    }

    pub fn unknown_accounts(&self, members: &[Member]) -> Vec<String> {
        let pulls = self.pulls.iter().map(|pull| &*pull.facts);
        let unknown = pulls.filter(|pull| !self.is_member(members, pull, &pull.author));
        let mut logins: Vec<String> = unknown.map(|pull| pull.author.login.clone()).collect();
        logins.sort();
        logins.dedup();
        logins
    }

    pub fn pull_requests(&self) -> Vec<MergedPullRequest> {
        self.pulls.iter().map(|pull| self.view(&pull.facts)).collect()
    }

    fn is_member(&self, members: &[Member], pull: &Pull, account: &Account) -> bool {
        members.iter().any(|member| member.joined && self.ties.belongs_to(&member.name, &pull.site, account))
    }

    fn view(&self, pull: &Pull) -> MergedPullRequest {
        let participant = |account: &Account| Participant {
            login: account.login.clone(),
            person: self.ties.person(&pull.site, account).map(str::to_owned),
        };
        MergedPullRequest {
            number: pull.number,
            title: pull.title.clone(),
            url: pull.url.clone(),
            author: participant(&pull.author),
            merged_by: pull.merged_by.as_ref().map(participant),
            reviewers: pull.reviewers.iter().map(participant).collect(),
        }
    }

    /// Why the authors are not known. `takes_two` is whether that matters to anyone who signs now.
    fn notice(&self, takes_two: bool) -> Option<String> {
        let lookup = self.lookup.as_ref().filter(|_| self.authors() == Authors::Unknown)?;
        let cause = match &lookup.error {
            _ if lookup.answered && lookup.is_partial => {
                format!("The forge is asked only about the newest {MOST_COMMITS} commits of a run.")
            }
            _ if lookup.answered => "The forge lists only some of the commits of a pull request.".to_owned(),
            Some(error) => format!("The forge has not said which pull requests brought these commits. {error}"),
            None => "The forge has not yet said which pull requests brought these commits.".to_owned(),
        };
        let meaning = match (takes_two, lookup.answered || lookup.due_at.is_none()) {
            (false, _) => "",
            (true, true) => " Any approver may be an author, so two of them sign.",
            (true, false) => {
                " Any approver may be an author, so two of them sign, or one does once the forge has answered."
            }
        };
        Some(cause + meaning)
    }
}

impl Control {
    pub(crate) async fn run_merges(&self, db: &Db<'_>, run: &Run, signing: Option<&Signing>) -> Result<Merges> {
        let loaded;
        let merged = match signing {
            Some(signing) => &signing.merged,
            None => {
                loaded = Merged::load(db, run).await?;
                &loaded
            }
        };
        let is_being_signed = |signing: &Signing| run.status.is_before_apply() && !signing.plan.items.is_empty();
        let takes_two = signing.is_some_and(|signing| is_being_signed(signing) && signing.panel.is_in_doubt());
        Ok(Merges {
            pull_requests: merged.pull_requests(),
            authors: merged.authors(),
            notice: merged.notice(takes_two),
            unknown_accounts: signing.map(|signing| signing.unknown_accounts.clone()).unwrap_or_default(),
            against_preview: self.against_preview(db, run, &merged.pulls).await?,
        })
    }
}
