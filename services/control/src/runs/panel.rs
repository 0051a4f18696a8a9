//! Gathers what the second-person rule needs to know about a planned run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use interlock_review::Item;
use interlock_rules::merges::Ties;
use interlock_rules::names::fold_email;
use interlock_rules::policy::{EffectivePolicy, Level};
use interlock_rules::run::RunStatus;
use interlock_rules::signing::{Basis, Mark, Panel, Part, Refusal, Tally};
use interlock_store::clock;
use interlock_store::lists::ByRun;
use interlock_store::merges::LinkedPull;
use interlock_store::{Changes, Db, Member, Plan, Push, Run, Signature, VariableChange, Workspace};

use super::Placed;
use crate::actor::{approvers, approvers_anywhere};
use crate::break_glass::{Glass, Glasses};
use crate::merges::Merged;
use crate::policy::Policies;
use crate::{Error, Result};

/// Always loaded afresh: roles and addresses change, a pusher or a pull request can be named late, and break-glass ends.
pub(crate) struct Signing {
    pub plan: Plan,
    pub panel: Panel,
    /// Commits whose author and pusher match nobody.
    pub unattributed: Vec<String>,
    /// Those who pushed or merged, as the forge names them, and match nobody.
    pub unknown_pushers: Vec<String>,
    /// Those who opened a pull request, as the forge names them, and match nobody.
    pub unknown_accounts: Vec<String>,
    pub merged: Merged,
    pub glass: Glass,
    policy: EffectivePolicy,
    approved_at: Option<DateTime<Utc>>,
    signatures: HashMap<String, Vec<Signature>>,
}

impl Signing {
    /// `None` until the run is planned.
    pub async fn load(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Option<Signing>> {
        Ok(Signing::load_all(db, &[(workspace, run)]).await?.remove(&run.id))
    }

    /// Of those that are planned, with as many statements as one takes.
    pub async fn load_all(db: &Db<'_>, runs: &[Placed<'_>]) -> Result<ByRun<Signing>> {
        let sealed = runs.iter().filter(|(_, run)| run.digest.is_some()).map(|&(_, run)| &run.id).collect();
        let mut plans = db.plans_by_run(sealed).await?;
        let planned: Vec<(&Workspace, &Run, Plan)> =
            runs.iter().filter_map(|&(workspace, run)| Some((workspace, run, plans.remove(&run.id)?))).collect();
        let Some(&(_, Run { org_id: org, .. }, _)) = planned.first() else { return Ok(ByRun::new()) };
        let (workspaces, ids): (Vec<_>, Vec<_>) =
            planned.iter().map(|&(workspace, run, _)| (&workspace.id, &run.id)).unzip();
        let repos = planned.iter().map(|&(_, run, _)| &run.repo_id).collect();
        let commits: BTreeSet<&str> = planned.iter().flat_map(|(_, _, plan)| commit_ids(plan)).collect();
        let oldest_base = planned.iter().map(|(_, _, plan)| plan.changes.base_variables_version).min().unwrap_or(0);

        let members = db.members(org).await?;
        let all_pushes = db.pushes_among(&repos, &Vec::from_iter(commits)).await?;
        let variable_changes = db.variable_changes_by_workspace(workspaces.clone(), oldest_base).await?;
        let all_merged = Merged::load_all(db, org, ids.clone()).await?;
        let glasses = Glasses::load(db, workspaces, clock::now()).await?;
        let policies = Policies::load(db, org).await?;
        let mut signatures = db.signatures_by_run(ids).await?;

        let mut all = ByRun::new();
        for ((workspace, run, plan), merged) in planned.into_iter().zip(all_merged) {
            let pushes = pushes_for(run, &plan, &all_pushes);
            let mut changed = variable_changes.get(&workspace.id).cloned().unwrap_or_default();
            changed.retain(|change| change.version > plan.changes.base_variables_version);
            let trail = Trail { changes: &plan.changes, pushes: &pushes, pulls: &merged.pulls, ties: &merged.ties };
            let approvers = approvers(&members, Some(&workspace.id));
            let panel = Panel {
                has_approvers_elsewhere: approvers_anywhere(&members).len() > approvers.len(),
                approvers,
                makers: makers(&members, &trail, changed, &run.asked_by),
                self_sign_off: workspace.self_sign_off,
                authors: merged.authors(),
            };
            let (by_members, by_strangers): (Vec<&Push>, Vec<&Push>) =
                pushes.iter().partition(|push| members.iter().any(|member| is_pusher(member, push, &merged.ties)));
            let mut signing = Signing {
                unattributed: unattributed(&members, &plan.changes, &by_members, &merged),
                unknown_pushers: pusher_names(&by_strangers),
                unknown_accounts: merged.unknown_accounts(&members),
                merged,
                plan,
                panel,
                glass: glasses.of(&workspace.id),
                policy: policies.effective(workspace),
                approved_at: run.approved_at.filter(|_| *run.status == RunStatus::Approved),
                signatures: HashMap::new(),
            };
            let given = signatures.remove(&run.id).into_iter().flatten();
            given.filter(|one| Some(&one.digest) == run.digest.as_ref()).for_each(|one| signing.add(one));
            all.insert(run.id.clone(), signing);
        }
        Ok(all)
    }

    pub async fn of_planned(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Signing> {
        Signing::load(db, workspace, run).await?.ok_or_else(|| Error::internal(format!("{} has no plan", run.id)))
    }

    pub fn signatures(&self, item_id: &str) -> &[Signature] {
        self.signatures.get(item_id).map_or(&[], Vec::as_slice)
    }

    /// Takes the place of the same person's signature on the item.
    pub fn add(&mut self, signature: Signature) {
        let of_item = self.signatures.entry(signature.item_id.clone()).or_default();
        of_item.retain(|other| other.person != signature.person);
        of_item.push(signature);
    }

    pub fn pending(&self) -> Vec<String> {
        self.plan.items.iter().filter(|item| !self.tally(item).is_met()).map(|item| item.id.clone()).collect()
    }

    pub fn tally(&self, item: &Item) -> Tally {
        self.panel.tally(self.asked(item).0, self.marks(item))
    }

    pub fn mark<'a>(&self, signature: &'a Signature) -> Mark<'a> {
        let by_glass = *signature.basis == Basis::BreakGlass
            && self.glass.vouching(&signature.person, signature.created_at, self.approved_at).is_some();
        Mark { person: &signature.person, by_glass }
    }

    pub fn may_sign(&self, person: &str) -> Result<(), Refusal> {
        match self.panel.basis(person) {
            Err(Refusal::MadeTheChange { .. } | Refusal::AwaitsForge) if self.glass.open_for(person).is_some() => {
                Ok(())
            }
            ordinary => ordinary.map(drop),
        }
    }

    /// Break-glass is used only where an ordinary signature would leave the item unsigned.
    pub fn basis(&self, person: &str, item: &Item) -> Result<Basis, Refusal> {
        self.may_sign(person)?;
        let with_theirs = self.marks(item).chain([Mark { person, by_glass: false }]);
        match self.panel.basis(person) {
            Ok(basis) if self.glass.open_for(person).is_none() => Ok(basis),
            Ok(basis) if self.panel.tally(self.asked(item).0, with_theirs).is_met() => Ok(basis),
            _ => Ok(Basis::BreakGlass),
        }
    }

    /// What is missing and the way out, if an unsigned item needs more people than may sign.
    pub fn shortage(&self) -> Option<String> {
        let unsigned = self.plan.items.iter().filter(|item| !self.tally(item).is_met());
        let (asked, level) = unsigned.map(|item| self.asked(item)).max()?;
        self.panel.shortage(asked, level)
    }

    fn asked(&self, item: &Item) -> (u32, Option<&Level>) {
        self.policy.signatures_for(item.stateful, !self.unattributed.is_empty())
    }

    fn marks(&self, item: &Item) -> impl Iterator<Item = Mark<'_>> {
        self.signatures(&item.id).iter().map(|signature| self.mark(signature))
    }
}

fn commit_ids(plan: &Plan) -> impl Iterator<Item = &str> {
    plan.changes.commits.iter().map(|commit| commit.id.as_str())
}

fn pushes_for(run: &Run, plan: &Plan, all: &[Push]) -> Vec<Push> {
    let own: BTreeSet<&str> = commit_ids(plan).collect();
    all.iter().filter(|push| push.repo_id == run.repo_id && own.contains(push.commit_id.as_str())).cloned().collect()
}

/// What tells who is behind a run's commits.
pub(crate) struct Trail<'a> {
    pub changes: &'a Changes,
    pub pushes: &'a [Push],
    pub pulls: &'a [LinkedPull],
    pub ties: &'a Ties,
}

/// Those who made a run's change, each with what they did.
pub(crate) fn makers(
    members: &[Member],
    trail: &Trail<'_>,
    variable_changes: Vec<VariableChange>,
    asked_by: &[String],
) -> BTreeMap<String, Part> {
    let changed = variable_changes.into_iter().map(|change| (change.person, Part::ChangedVariable { key: change.key }));
    let committed = members.iter().filter_map(|member| Some((member.name.clone(), part_in_commits(member, trail)?)));
    changed.chain(committed).chain(asked_by.iter().map(|person| (person.clone(), Part::AskedForRun))).collect()
}

fn part_in_commits(member: &Member, trail: &Trail<'_>) -> Option<Part> {
    let Trail { changes, pushes, pulls, ties } = trail;
    let in_pull = || pulls.iter().find_map(|pull| pull.facts.part_of(&member.name, &member.emails, ties));
    let wrote = member.emails.iter().find_map(|email| changes.writers.get(email));
    let pushed = || {
        pushes
            .iter()
            .find(|push| is_pusher(member, push, ties))
            .map(|push| Part::Pushed { commit: push.commit_id.clone() })
    };
    wrote.map(|commit| Part::Wrote { commit: commit.clone() }).or_else(in_pull).or_else(pushed)
}

/// A forge's login that equals a person's name is taken to be theirs, which errs toward asking someone else.
fn is_pusher(member: &Member, push: &Push, ties: &Ties) -> bool {
    member.emails.contains(&push.email)
        || member.name.eq_ignore_ascii_case(&push.login)
        || ties.has_login(&member.name, &push.login)
}

fn pusher_names(pushes: &[&Push]) -> Vec<String> {
    let names = pushes.iter().map(|push| if push.email.is_empty() { push.login.clone() } else { push.email.clone() });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

fn unattributed(members: &[Member], changes: &Changes, by_members: &[&Push], merged: &Merged) -> Vec<String> {
    let is_known = |id: &str, author: &String| {
        members.iter().any(|member| member.joined && member.emails.contains(author))
            || by_members.iter().any(|push| push.commit_id == id)
            || merged.attributes(members, id)
    };
    let unknown = changes.commits.iter().filter(|commit| !is_known(&commit.id, &fold_email(&commit.author)));
    unknown.map(|commit| commit.id.clone()).collect()
}
