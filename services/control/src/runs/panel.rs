//! Gathers what the second-person rule needs to know about a planned run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use interlock_review::Item;
use interlock_rules::names::fold_email;
use interlock_rules::signing::{Panel, Part};
use interlock_store::{Db, Member, Plan, Push, Run, Signature, Workspace};

use crate::actor::approvers;
use crate::{Error, Result};

/// Always loaded afresh: roles and addresses change, and a webhook can name a pusher late.
pub(crate) struct Signing {
    pub plan: Plan,
    pub panel: Panel,
    /// Commits whose author and pusher match nobody.
    pub unattributed: Vec<String>,
    /// Those who pushed or merged, as the forge names them, and match nobody.
    pub unknown_pushers: Vec<String>,
    signatures: HashMap<String, Vec<Signature>>,
}

impl Signing {
    /// `None` until the run is planned.
    pub async fn load(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Option<Signing>> {
        let (Some(plan), Some(digest)) = (db.plan(&run.id).await?, &run.digest) else { return Ok(None) };
        let members = db.members(&run.org_id).await?;
        let pushes = db.pushes(&run.repo_id, plan.changes.commits.iter().map(|commit| commit.id.as_str())).await?;

        let mut makers = BTreeMap::new();
        for change in db.variable_changes_after(&workspace.id, plan.changes.base_variables_version).await? {
            makers.insert(change.person, Part::ChangedVariable { key: change.key });
        }
        makers.extend(
            members.iter().filter_map(|member| Some((member.name.clone(), part_in_commits(member, &plan, &pushes)?))),
        );
        makers.extend(run.asked_by.iter().map(|person| (person.clone(), Part::AskedForRun)));

        let mut signatures: HashMap<String, Vec<Signature>> = HashMap::new();
        for signature in db.signatures(&run.id, digest).await? {
            signatures.entry(signature.item_id.clone()).or_default().push(signature);
        }
        let panel = Panel {
            approvers: approvers(&members, Some(&workspace.id)),
            makers,
            self_sign_off: workspace.self_sign_off,
        };
        let (by_members, by_strangers): (Vec<&Push>, Vec<&Push>) =
            pushes.iter().partition(|push| members.iter().any(|member| is_pusher(member, push)));
        Ok(Some(Signing {
            unattributed: unattributed(&members, &plan, &by_members),
            unknown_pushers: pusher_names(&by_strangers),
            plan,
            panel,
            signatures,
        }))
    }

    pub async fn of_planned(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Signing> {
        Signing::load(db, workspace, run).await?.ok_or_else(|| Error::internal(format!("{} has no plan", run.id)))
    }

    pub fn signatures(&self, item_id: &str) -> &[Signature] {
        self.signatures.get(item_id).map_or(&[], Vec::as_slice)
    }

    pub fn pending(&self) -> Vec<String> {
        let is_signed = |item: &&Item| {
            self.panel.is_signed(self.signatures(&item.id).iter().map(|signature| signature.person.as_str()))
        };
        self.plan.items.iter().filter(|item| !is_signed(item)).map(|item| item.id.clone()).collect()
    }
}

fn part_in_commits(member: &Member, plan: &Plan, pushes: &[Push]) -> Option<Part> {
    let wrote = member.emails.iter().find_map(|email| plan.changes.writers.get(email));
    let pushed = || {
        pushes.iter().find(|push| is_pusher(member, push)).map(|push| Part::Pushed { commit: push.commit_id.clone() })
    };
    wrote.map(|commit| Part::Wrote { commit: commit.clone() }).or_else(pushed)
}

/// A forge's login that equals a person's name is taken to be theirs, which errs toward asking someone else.
fn is_pusher(member: &Member, push: &Push) -> bool {
    member.emails.contains(&push.email) || member.name.eq_ignore_ascii_case(&push.login)
}

fn pusher_names(pushes: &[&Push]) -> Vec<String> {
    let names = pushes.iter().map(|push| if push.email.is_empty() { push.login.clone() } else { push.email.clone() });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

fn unattributed(members: &[Member], plan: &Plan, by_members: &[&Push]) -> Vec<String> {
    let is_known = |id: &str, author: &String| {
        members.iter().any(|member| member.emails.contains(author))
            || by_members.iter().any(|push| push.commit_id == id)
    };
    let unknown = plan.changes.commits.iter().filter(|commit| !is_known(&commit.id, &fold_email(&commit.author)));
    unknown.map(|commit| commit.id.clone()).collect()
}
