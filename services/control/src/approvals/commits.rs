//! One commit across many workspaces: read once, and approved in one act.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join_all;
use interlock_protocol::api::SignOff;
use interlock_protocol::api::approvals::{
    ApproveCommit, ChangeGroup, CommitReview, CommitRun, Decision, DecisionResult, SeenPlan,
};
use interlock_review::Review;
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_rules::run::{self, RunStatus};
use interlock_store::{BlobKind, Db, Run};

use super::grouping::Grouping;
use super::signatures::rest;
use crate::freezes::Frost;
use crate::runs::{Placed, Signing, Situation};
use crate::{Actor, Control, Error, Result};

const SHORTEST_HASH: usize = 7;
/// These two bound the plans and the reviews that are in memory.
const RUNS_AT_ONCE: usize = 250;
const REVIEWS_AT_ONCE: usize = 4;

impl Control {
    /// How many of the caller's workspaces have a run of the commit.
    pub async fn commit_reach(&self, actor: &Actor, commit: &str) -> Result<usize> {
        let workspaces = self.store.read().workspaces_planning(&actor.org.id, commit).await?;
        Ok(workspaces.iter().filter(|id| actor.sees(id)).count())
    }

    pub async fn commit_review(&self, actor: &Actor, commit: &str) -> Result<CommitReview> {
        let db = self.store.read();
        let mut runs = runs_of_commit(&db, actor, commit).await?;
        let workspaces: HashMap<_, _> = db
            .workspaces(&actor.org.id)
            .await?
            .into_iter()
            .map(|workspace| (workspace.id.clone(), workspace))
            .collect();
        let Run { commit_id, subject, author, .. } = runs[0].clone();
        let mut seen = HashSet::new();
        runs.retain(|run| seen.insert(run.workspace_id.clone()));
        let mut placed: Vec<Placed<'_>> =
            runs.iter().filter_map(|run| Some((workspaces.get(&run.workspace_id)?, run))).collect();
        placed.sort_by_key(|&(workspace, _)| &workspace.name);

        let (mut views, mut awaited) = (Vec::new(), Vec::new());
        for placed in placed.chunks(RUNS_AT_ONCE) {
            let situations = Situation::load_all(&db, actor, placed).await?;
            let mut risks = db.risks_by_run(placed.iter().map(|&(_, run)| &run.id).collect()).await?;
            for (&(workspace, run), Situation { wait, signing, freezes, you, .. }) in placed.iter().zip(situations) {
                let risk = risks.remove(&run.id).filter(|_| signing.is_some()).map(|record| record.risk.0);
                let run = self.summarize(actor, workspace, run.clone(), signing.as_ref());
                let (mut stateful_pending, mut other_commits) = (0, 0);
                if let Some(Signing { plan, .. }) = signing {
                    let pending: HashSet<&String> = run.pending.iter().collect();
                    stateful_pending =
                        plan.items.iter().filter(|item| item.stateful && pending.contains(&item.id)).count();
                    other_commits = plan.changes.commits.iter().filter(|other| other.id != commit_id).count();
                    if run.status == RunStatus::AwaitingApproval {
                        awaited.push((workspace.name.clone(), plan.review));
                    }
                }
                let waiting = wait.reason;
                views.push(CommitRun { run, risk, stateful_pending, other_commits, you, waiting, freezes });
            }
        }
        let groups = self.group_reviews(actor, &awaited).await?;
        Ok(CommitReview { commit: commit_id, subject, author, runs: views, groups })
    }

    /// Each of `reviews` is a workspace's name and a digest.
    async fn group_reviews(&self, actor: &Actor, reviews: &[(String, String)]) -> Result<Vec<ChangeGroup>> {
        let (vault, mut grouping) = (self.store.vault(&actor.org.id).await?, Grouping::default());
        for reviews in reviews.chunks(REVIEWS_AT_ONCE) {
            let mut opening = Vec::new();
            for (_, digest) in reviews {
                opening.push(vault.get_json::<Review>(BlobKind::Review, digest));
            }
            let opened = try_join_all(opening).await?;
            reviews.iter().zip(opened).for_each(|((workspace, _), review)| grouping.add(workspace, review));
        }
        Ok(grouping.finish())
    }

    /// Each run is decided in a transaction of its own, so one that has moved on keeps no other waiting.
    pub async fn commit_approve(&self, actor: &Actor, commit: &str, approve: ApproveCommit) -> Result<Vec<Decision>> {
        actor.best_standing().check(Permission::Decide)?;
        let reason = names::optional_text(approve.reason.as_deref())?;
        let db = self.store.read();
        let of_commit: HashSet<_> = runs_of_commit(&db, actor, commit).await?.into_iter().map(|run| run.id).collect();
        if approve.runs.is_empty() {
            return Err(Error::Invalid("No run is chosen. Choose at least one to approve.".to_owned()));
        }
        let (mut chosen, mut named) = (Vec::new(), HashSet::new());
        for seen in approve.runs.iter().filter(|seen| named.insert(&seen.run)) {
            let (workspace, run) = actor.run(&db, &seen.run, Permission::Read).await?;
            if !of_commit.contains(&run.id) {
                return Err(Error::Invalid(format!(
                    "{} is not a tracked run of this commit, so nothing was approved. `interlock commit show {commit}` lists those that are.",
                    run.id
                )));
            }
            chosen.push((workspace.name, seen));
        }

        let mut decisions = Vec::new();
        for (workspace, seen) in chosen {
            let decided = match self.decide(actor, seen, reason.as_deref()).await {
                // It may have taken effect, so it is no refusal.
                Err(error) if error.is_outage() => return Err(error),
                decided => decided,
            };
            let (result, signed, message) = decided.unwrap_or_else(|error| {
                if error.status() >= 500 {
                    tracing::error!(cause = error.cause(), run = seen.run, "a run of a commit was not decided");
                }
                (DecisionResult::Refused, 0, error.to_string())
            });
            decisions.push(Decision { run: seen.run.clone(), workspace, result, signed, message });
        }
        decisions.sort_by_key(|decision| decision.result);
        Ok(decisions)
    }

    async fn decide(
        &self,
        actor: &Actor,
        seen: &SeenPlan,
        reason: Option<&str>,
    ) -> Result<(DecisionResult, usize, String)> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, &seen.run, Permission::Decide).await?;
        let digest = work.require_signable(&workspace, &run, &seen.digest).await?;
        let signing = Signing::of_planned(&work, &workspace, &run).await?;
        if signing.glass.open_for(actor.name()).is_some() {
            return Err(Error::Conflict(
                "Your break-glass is open here, and is never used in bulk. Decide on the run itself.".to_owned(),
            ));
        }
        let items = rest(&signing, actor.name());
        let signed = items.len();
        if signed > 0 {
            let (digest, reason) = (digest.clone(), reason.map(str::to_owned));
            work.sign(actor, &workspace, &mut run, SignOff { digest, items, confirm: Vec::new(), reason }).await?;
        }
        let (result, message) = match still_needed(&Signing::of_planned(&work, &workspace, &run).await?) {
            Some(message) => (DecisionResult::Waiting, message.to_owned()),
            None => {
                work.approve_signed(actor, &workspace, &mut run, &digest).await?;
                let when = if Frost::load(&work, &workspace, &run, work.now).await?.stops() {
                    "when the freeze ends"
                } else {
                    "next"
                };
                (DecisionResult::Approved, format!("Exactly the plan that you read is applied {when}."))
            }
        };
        work.commit().await?;
        Ok((result, signed, message))
    }
}

fn still_needed(signing: &Signing) -> Option<&'static str> {
    let pending: HashSet<String> = signing.pending().into_iter().collect();
    if signing.plan.items.iter().any(|item| item.stateful && pending.contains(&item.id)) {
        return Some("It is not approved, as it puts data at stake. Each such line is signed by itself, on the run.");
    }
    (!pending.is_empty()).then_some("It is not approved, as its items need another person's signature too.")
}

/// Never empty. A run that someone asked for is not the commit's doing, and is left out.
async fn runs_of_commit(db: &Db<'_>, actor: &Actor, commit: &str) -> Result<Vec<Run>> {
    let prefix = commit.trim().to_ascii_lowercase();
    if prefix.len() < SHORTEST_HASH || !prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::Invalid(format!(
            "{commit:?} is not a commit. Give its hash, or at least the first {SHORTEST_HASH} digits."
        )));
    }
    let mut runs = db.runs_of_commit(&actor.org.id, &prefix).await?;
    runs.retain(|run| {
        let is_plain = run::covers_branch(*run.kind, &run.options) && !run::is_asked_for(*run.kind, &run.options);
        is_plain && actor.sees(&run.workspace_id)
    });
    match runs.first() {
        None => Err(Error::no_such("run of the commit", commit, "inbox")),
        Some(first) if runs.iter().any(|run| run.commit_id != first.commit_id) => {
            Err(Error::Invalid(format!("Several commits begin with {prefix}. Give more digits.")))
        }
        Some(_) => Ok(runs),
    }
}
