//! From wishes to acts, each with what a person is shown of it.

use std::collections::{BTreeSet, HashMap};

use interlock_connectors::git::Commit;
use interlock_protocol::api::SettingChange;
use interlock_protocol::api::declared::{Mistake, SyncAction, SyncChange, SyncPlan, SyncRoute};
use interlock_rules::access::Permission;
use interlock_store::declared::Extras;
use interlock_store::pools::{PoolId, PoolsChange};
use interlock_store::{Change, Request, Word, WorkspaceId};
use serde_json::{Value, json};

use super::forerunners::{Forerunners, blueprint, shortfall, with_closed_gates};
use super::roots::{Root, Roots};
use super::survey::{Setup, Survey, conveniences};
use super::wishes::{Wish, Wishes, difference};
use super::{REASON, sequence};
use crate::Actor;
use crate::requests::{Proposal, check_may_reject, deciders, differences};
use crate::workspaces::{Asked, Loosening, blank};

#[derive(Default)]
pub(super) struct Plan {
    pub shown: SyncPlan,
    /// Each with the place of its change in `shown`.
    pub acts: Vec<(usize, Act)>,
    pub lacks_permission: bool,
}

pub(super) enum Act {
    /// Without a commit where the repository was not read.
    Create {
        setup: Box<Setup>,
        commit: Option<Commit>,
    },
    AskToCreate {
        proposal: Box<Proposal>,
        after: BTreeSet<String>,
    },
    Adjust {
        workspace: WorkspaceId,
        before: Box<Extras>,
        after: Box<Extras>,
    },
    Update {
        workspace: WorkspaceId,
        asked: Box<Asked>,
    },
    Place {
        workspace: WorkspaceId,
        pools: [PoolId; 2],
    },
    Withdraw(Box<Request>),
}

struct Planner<'a> {
    actor: &'a Actor,
    survey: &'a Survey,
    plan: Plan,
}

impl Plan {
    /// Without `roots`, it only checks the file, which a viewer of the organization may.
    pub fn of(actor: &Actor, survey: &Survey, wishes: Wishes<'_>, roots: Option<&Roots>) -> Plan {
        let Wishes { all: mut wishes, mut mistakes } = wishes;
        let mut planner = Planner { actor, survey, plan: Plan::default() };
        mistakes.extend(sequence::find_cycle(survey, &wishes));
        let (mut found, forerunners) = (HashMap::new(), Forerunners::new(survey));
        let (mut successions, mut awaited) = (HashMap::new(), BTreeSet::new());
        wishes.retain(|wish| wish.is_sound);
        for wish in &mut wishes {
            let only_looks = roots.is_none() && actor.allows(Permission::Read);
            if !only_looks
                && !is_fulfilled(wish)
                && let Err(denied) = wish.check_permission(actor)
            {
                planner.plan.lacks_permission = true;
                mistakes.push(denied);
                continue;
            }
            let root = roots.map_or(Ok(None), |roots| roots.of(wish)).unwrap_or_else(|(key, why)| {
                mistakes.push(Mistake::at(wish.lines.of(key), why));
                None
            });
            if wish.present.is_some() {
                continue;
            }
            if let Some(root) = root {
                wish.wanted.workspace.branch.clone_from(&root.branch);
                wish.wanted.workspace.state_mode = Word(root.state);
                found.insert(wish.name().clone(), root);
            }
            let before = forerunners.of(&wish.wanted.workspace, root.map_or("", |root| &root.backend_text));
            if let (None, Some(old)) = (roots, before.first()) {
                // A mere check knows neither the default branch nor the backend, and takes them to be alike.
                let new = &mut wish.wanted.workspace;
                new.state_mode = wish.state.map_or(old.workspace.state_mode, Word);
                if new.branch.is_empty() {
                    new.branch.clone_from(&old.workspace.branch);
                }
            }
            let loosening = shortfall(&survey.policies, &survey.freezes, &before, &wish.wanted);
            if !loosening.settings.is_empty() {
                let change = planner.creation(wish, &before, &loosening);
                let is_asked = planner.waiting(wish, |pending| is_same_creation(pending, &change)).is_some();
                awaited.extend((is_asked || planner.route(None) != SyncRoute::Alone).then(|| wish.name().clone()));
                successions.insert(wish.name().clone(), (change, loosening));
            }
        }
        if sequence::leave_out(&awaited, &mut wishes) {
            mistakes.extend(sequence::find_cycle(survey, &wishes));
        }
        if !mistakes.is_empty() {
            Mistake::arrange(&mut mistakes);
            return Plan { shown: SyncPlan { mistakes, ..SyncPlan::default() }, ..planner.plan };
        }
        for wish in &wishes {
            let first = planner.plan.shown.changes.len();
            match (wish.present, successions.remove(wish.name())) {
                (Some(present), _) => planner.update(wish, present),
                (None, Some((change, loosening))) => planner.ask_to_create(wish, change, loosening),
                (None, None) => planner.create(wish, found.get(wish.name()).copied()),
            }
            planner.withdraw_the_rest(wish, first);
            planner.plan.shown.unchanged += usize::from(planner.plan.shown.changes.len() == first);
        }
        planner.finish(&wishes)
    }
}

impl Planner<'_> {
    /// It starts with every gate closed, and what the file opens follows by the rule for any change.
    fn create(&mut self, wish: &Wish<'_>, root: Option<&Root>) {
        let workspace = with_closed_gates(&self.survey.policies, &wish.wanted.workspace);
        let closed = Setup { workspace, extras: wish.wanted.extras.clone() };
        let mut shown = change(wish, SyncAction::Create, SyncRoute::AtOnce, self.first_settings(&closed, &[]));
        shown.settings.retain(|one| one.setting != "state" || root.is_some() || wish.state.is_some());
        self.add(shown, Act::Create { setup: Box::new(closed.clone()), commit: root.map(|root| root.commit.clone()) });
        self.change_settings(wish, &closed, true);
    }

    fn creation(&self, wish: &Wish<'_>, forerunners: &[&Setup], loosening: &Loosening) -> Change {
        let shown = self.first_settings(&wish.wanted, &loosening.settings);
        Change::CreateWorkspace { blueprint: Box::new(blueprint(&wish.wanted, forerunners)), shown }
    }

    fn ask_to_create(&mut self, wish: &Wish<'_>, creation: Change, loosening: Loosening) {
        let settings = self.first_settings(&wish.wanted, &loosening.settings);
        let shown = change(wish, SyncAction::Create, self.route(None), settings);
        let waiting = self.waiting(wish, |pending| is_same_creation(pending, &creation));
        let proposal = Proposal {
            summary: format!("Create the workspace {}", wish.name()),
            details: loosening.words.clone(),
            reason: Some(REASON.to_owned()),
            ..Proposal::of(creation)
        };
        let act = Act::AskToCreate { proposal: Box::new(proposal), after: wish.wanted.extras.after.clone() };
        self.add_unless(waiting, SyncChange { notes: loosening.words, ..shown }, act);
    }

    fn update(&mut self, wish: &Wish<'_>, present: &Setup) {
        let (workspace, before, after) = (present.workspace.id.clone(), &present.extras, &wish.wanted.extras);
        let adjusted = differences::between(&conveniences(before), &conveniences(after), |_| false);
        if !adjusted.is_empty() {
            let (before, after) = (Box::new(before.clone()), Box::new(after.clone()));
            let act = Act::Adjust { workspace: workspace.clone(), before, after };
            self.add(change(wish, SyncAction::Update, SyncRoute::AtOnce, adjusted), act);
        }
        let mut voids_requests = false;
        if before.pools != after.pools {
            let moved = differences::between(&self.survey.placement(before), &self.survey.placement(after), |_| true);
            let shown = change(wish, SyncAction::Update, self.route(Some(&workspace)), moved);
            let waiting = self.waiting(wish, |pending| {
                matches!(pending, Change::Pools { change: PoolsChange::SetPools { to, .. } } if *to == after.pools)
            });
            voids_requests = waiting.is_none() && shown.route == SyncRoute::Alone;
            self.add_unless(waiting, shown, Act::Place { workspace, pools: after.pools.clone() });
        }
        self.change_settings(wish, present, voids_requests);
    }

    /// As by hand, these change together: if one weakens a gate, all wait.
    fn change_settings(&mut self, wish: &Wish<'_>, present: &Setup, asks_anew: bool) {
        let (before, after) = (&present.workspace, &wish.wanted.workspace);
        let Loosening { settings: weakened, words } = self.survey.loosening(before, after);
        let (old, new) = (self.survey.settings(present), self.survey.settings(&wish.wanted));
        let settings = differences::between(&old, &new, |setting| weakened.contains(&setting));
        if settings.is_empty() {
            return;
        }
        let var_files = Some(&wish.wanted.extras.var_files).filter(|paths| **paths != present.extras.var_files);
        let mut asked =
            Asked { change: difference(before, after), var_files: var_files.cloned(), reason: Some(REASON.to_owned()) };
        let other_repo = self.survey.repo(&after.repo_id).filter(|repo| repo.id != before.repo_id);
        asked.change.repo = other_repo.map(|repo| repo.name.clone());
        let waiting = self.waiting(wish, |pending| {
            matches!(pending, Change::UpdateWorkspace { change, var_files: files, .. }
                if **change == asked.change && files.as_ref().map(|files| &files.paths) == var_files)
        });
        let waiting = waiting.filter(|_| !asks_anew && !weakened.is_empty());
        let route = if weakened.is_empty() { SyncRoute::AtOnce } else { self.route(Some(&before.id)) };
        let shown = SyncChange { notes: words, ..change(wish, SyncAction::Update, route, settings) };
        self.add_unless(waiting, shown, Act::Update { workspace: before.id.clone(), asked: Box::new(asked) });
    }

    /// Nobody should confirm what a file has stopped asking for. `first` is the workspace's first change.
    fn withdraw_the_rest(&mut self, wish: &Wish<'_>, first: usize) {
        let survey = self.survey;
        for request in survey.pending.get(wish.name()).into_iter().flatten().map(|pending| &pending.request) {
            let id = Some(request.id.to_string());
            let is_kept = self.plan.shown.changes[first..].iter().any(|change| change.request == id);
            let may_withdraw = check_may_reject(self.actor, &survey.members, request).is_ok()
                && wish.check_permission(self.actor).is_ok();
            if !is_kept && may_withdraw && request.reason.as_deref() == Some(REASON) {
                let notes = vec![format!("It no longer fits the file: {}.", request.summary)];
                let shown = change(wish, SyncAction::Withdraw, SyncRoute::AtOnce, Vec::new());
                self.add(SyncChange { notes, request: id, ..shown }, Act::Withdraw(Box::new(request.clone())));
            }
        }
    }

    fn finish(mut self, wishes: &[Wish<'_>]) -> Plan {
        let declared: BTreeSet<&String> = wishes.iter().map(Wish::name).collect();
        let seen = self.survey.live.iter().filter(|(_, one)| self.actor.sees(&one.workspace.id));
        self.plan.shown.undeclared =
            seen.map(|(name, _)| name).filter(|name| !declared.contains(name)).cloned().collect();
        // A name may have come to stand for another workspace or repository.
        let identities = self.plan.shown.changes.iter().map(|change| {
            self.survey.live.get(&change.workspace).map(|one| (&one.workspace.id, one.workspace.settings_version))
        });
        let repos: BTreeSet<_> = wishes.iter().map(|wish| &wish.wanted.workspace.repo_id).collect();
        let basis = json!([Vec::from_iter(identities), repos]).to_string();
        self.plan.shown.seal(&basis);
        self.plan
    }

    /// The source and the state mode, and each other setting that is not at its default.
    fn first_settings(&self, new: &Setup, weakened: &[&str]) -> Vec<SettingChange> {
        let all = |setup: &Setup| -> Value {
            let parts =
                [self.survey.settings(setup), conveniences(&setup.extras), self.survey.placement(&setup.extras)];
            Value::Object(parts.iter().filter_map(Value::as_object).flat_map(Clone::clone).collect())
        };
        let mut workspace = blank(&new.workspace.org_id, &new.workspace.name, *new.workspace.engine);
        workspace.repo_id = new.workspace.repo_id.clone();
        let mut defaults = all(&Setup { workspace, extras: Extras::default() });
        for always_shown in ["repo", "dir", "engine", "state"] {
            defaults[always_shown] = Value::Null;
        }
        let shown = differences::between(&defaults, &all(new), |setting| weakened.contains(&setting));
        shown.into_iter().map(|one| SettingChange { from: String::new(), ..one }).collect()
    }

    /// Of a change that weakens a gate.
    fn route(&self, workspace: Option<&WorkspaceId>) -> SyncRoute {
        let acts_alone = self.actor.requester().acts_alone(&deciders(&self.survey.members, workspace));
        if acts_alone { SyncRoute::Alone } else { SyncRoute::Request }
    }

    /// The request that asks for the same already.
    fn waiting(&self, wish: &Wish<'_>, is_same: impl Fn(&Change) -> bool) -> Option<String> {
        let mut pending = self.survey.pending.get(wish.name())?.iter();
        pending.find(|one| one.can_be_confirmed && is_same(&one.request.change)).map(|one| one.request.id.to_string())
    }

    fn add_unless(&mut self, waiting: Option<String>, shown: SyncChange, act: Act) {
        match waiting {
            Some(_) => {
                self.plan.shown.changes.push(SyncChange { route: SyncRoute::Waiting, request: waiting, ..shown })
            }
            None => self.add(shown, act),
        }
    }

    fn add(&mut self, shown: SyncChange, act: Act) {
        self.plan.acts.push((self.plan.shown.changes.len(), act));
        self.plan.shown.changes.push(shown);
    }
}

fn change(wish: &Wish<'_>, action: SyncAction, route: SyncRoute, settings: Vec<SettingChange>) -> SyncChange {
    let (workspace, line) = (wish.name().clone(), wish.lines.start);
    SyncChange { workspace, line, action, route, settings, notes: Vec::new(), request: None }
}

fn is_fulfilled(wish: &Wish<'_>) -> bool {
    wish.present
        .is_some_and(|present| present.workspace == wish.wanted.workspace && present.extras == wish.wanted.extras)
}

fn is_same_creation(one: &Change, other: &Change) -> bool {
    matches!((one, other), (Change::CreateWorkspace { blueprint: one, .. }, Change::CreateWorkspace { blueprint: other, .. }) if one == other)
}
