//! A run's links to its pull requests, which follow from the answers on record.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use interlock_protocol::api::Commit;
use interlock_rules::merges::MOST_COMMITS;
use interlock_rules::run::{self, RunStatus};
use interlock_store::merges::{CommitAnswer, Lookup, RunPull};
use interlock_store::{Json, Message, Plan, RepoId, Run, Workspace};
use serde_json::json;

use super::Merged;
use crate::Result;
use crate::work::{Event, Work};

const WORTH_RESUMING: TimeDelta = TimeDelta::days(30);

impl Work<'_> {
    /// For a new run, so that its pull requests hear of it even if it never gets a plan.
    pub(crate) async fn look_up_merges(&mut self, run: &Run) -> Result<()> {
        if !run.kind.can_apply() || self.forge_connection(&run.repo_id).await?.is_none() {
            return Ok(());
        }
        let lookup = self.new_lookup(run);
        self.insert(&lookup).await?;
        self.wake_lookups(&run.repo_id).await
    }

    /// Starts over with the plan's commits. Usually their answers are on record, and nobody has to wait.
    pub(crate) async fn link_plan(&mut self, workspace: &Workspace, run: &Run, plan: &Plan) -> Result<()> {
        if !run.kind.can_apply() || self.forge_connection(&run.repo_id).await?.is_none() {
            return Ok(());
        }
        let error = self.merge_lookup(&run.id).await?.filter(|old| !old.answered).and_then(|old| old.error);
        let lookup = Lookup { error, ..self.new_lookup(run) };
        self.link(workspace, run, &plan.changes.commits, lookup).await?;
        self.wake_lookups(&run.repo_id).await
    }

    /// Asks about the runs that have no answer, when the forge is connected or may work again.
    pub(crate) async fn resume_lookups(&mut self, repo: &RepoId) -> Result<()> {
        let now = self.now;
        self.reopen_merge_lookups(repo, now - WORTH_RESUMING, now).await?;
        for workspace in self.workspaces_of_repo(repo).await? {
            // The signatures of an approved run would stop counting until the answer, and it would go stale.
            let open = self.open_run(&workspace.id).await?.filter(|run| *run.status != RunStatus::Approved);
            if let Some(run) = open
                && self.merge_lookup(&run.id).await?.is_none()
            {
                self.look_up_merges(&run).await?;
            }
        }
        self.wake_lookups(repo).await
    }

    /// Call it with each change to a run.
    pub(crate) async fn report_run(&mut self, run: &Run) -> Result<()> {
        if !run::covers_branch(*run.kind, &run.options) {
            return Ok(());
        }
        for link in self.run_pulls(&run.id).await?.into_iter().filter(|link| link.is_reported) {
            self.report_pull(&link.repo_id, link.number).await?;
        }
        Ok(())
    }

    /// Brings the links and the lookup up to the answers about `commits`. True if that tells people anything new.
    pub(super) async fn link(
        &mut self,
        workspace: &Workspace,
        run: &Run,
        commits: &[Commit],
        before: Lookup,
    ) -> Result<bool> {
        let asked = asked_about(commits);
        let answers = self.commit_answers(&run.repo_id, &asked).await?;
        let is_complete = unanswered(&asked, &answers, &before, self.now).is_empty();
        let lookup = Lookup {
            answered: before.answered || is_complete,
            is_partial: commits.len() > asked.len(),
            error: before.error.clone().filter(|_| !is_complete),
            due_at: match is_complete {
                true => answers.iter().filter_map(|row| row.answer().settles_at()).min(),
                false => Some(self.now),
            },
            ..before.clone()
        };
        self.delete(&lookup).await?;
        self.insert(&lookup).await?;
        let links = self.links_of(workspace, run, &answers).await?;
        Ok(self.replace_links(workspace, run, links).await? || lookup.answered != before.answered)
    }

    /// In the order of their numbers.
    async fn links_of(&self, workspace: &Workspace, run: &Run, answers: &[CommitAnswer]) -> Result<Vec<RunPull>> {
        let mut brought = BTreeMap::<i64, Vec<String>>::new();
        for answer in answers {
            answer.numbers.iter().for_each(|number| brought.entry(*number).or_default().push(answer.commit_id.clone()));
        }
        if brought.is_empty() {
            return Ok(Vec::new());
        }
        // A first plan carries the whole history, and a run that a person starts carries the head, whatever that
        // changed. Those pull requests were not merged for this workspace.
        let commits: Vec<&str> = answers.iter().map(|answer| answer.commit_id.as_str()).collect();
        let started_a_run = self.pushed_for(&workspace.id, &commits).await?;
        let has_base = self.was_accepted_before(run).await?;
        let is_news = |commit: &String| started_a_run.contains(commit) || (has_base && *commit != run.commit_id);

        let mut links = Vec::new();
        for (number, mut commits) in brought {
            let pull = self.merged_pull(&run.repo_id, number).await?;
            let is_of_branch = pull.is_some_and(|pull| pull.facts.base_branch == workspace.branch);
            commits.sort();
            links.push(RunPull {
                run_id: run.id.clone(),
                number,
                org_id: run.org_id.clone(),
                repo_id: run.repo_id.clone(),
                is_reported: run::covers_branch(*run.kind, &run.options) && is_of_branch && commits.iter().any(is_news),
                commits: Json(commits),
            });
        }
        Ok(links)
    }

    /// A link can go: between a run's queueing and its plan, an earlier run may be accepted with that pull request.
    async fn replace_links(&mut self, workspace: &Workspace, run: &Run, links: Vec<RunPull>) -> Result<bool> {
        let old = self.run_pulls(&run.id).await?;
        if old == links {
            return Ok(false);
        }
        self.report_run(run).await?;
        for link in &old {
            self.delete(link).await?;
        }
        for link in &links {
            self.insert(link).await?;
        }
        self.report_run(run).await?;
        if old.iter().map(|link| link.number).ne(links.iter().map(|link| link.number)) {
            let pulls = Merged::load(self, run).await?.pull_requests();
            let details = json!({"commit": run.commit_id, "pull_requests": pulls});
            self.record(Event::new("run.linked", details).of_run(workspace, run)).await?;
        }
        Ok(true)
    }

    fn new_lookup(&self, run: &Run) -> Lookup {
        Lookup {
            run_id: run.id.clone(),
            org_id: run.org_id.clone(),
            repo_id: run.repo_id.clone(),
            answered: false,
            is_partial: false,
            error: None,
            since: self.now,
            due_at: Some(self.now),
        }
    }

    /// People may be waiting to sign, so a forge that failed is tried again at once.
    async fn wake_lookups(&mut self, repo: &RepoId) -> Result<()> {
        let (org, queue, now) = (self.org.id.clone(), format!("merges-{repo}"), self.now);
        self.hasten_queues(&queue, now).await?;
        Ok(self.post_once(&org, &queue, Message::MergeLookups { repo: repo.clone() }, now).await?)
    }
}

pub(super) fn asked_about(commits: &[Commit]) -> Vec<String> {
    commits.iter().take(MOST_COMMITS).map(|commit| commit.id.clone()).collect()
}

pub(super) fn unanswered<'a>(
    commits: &'a [String],
    answers: &[CommitAnswer],
    lookup: &Lookup,
    now: DateTime<Utc>,
) -> Vec<&'a String> {
    let has_answer = |commit: &String| {
        answers.iter().any(|row| row.commit_id == *commit && !row.answer().is_outdated(lookup.since, now))
    };
    commits.iter().filter(|commit| !has_answer(commit)).collect()
}
