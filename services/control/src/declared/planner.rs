//! The acts of one workspace, each with what a person is shown of it.

use std::collections::BTreeSet;

use interlock_protocol::api::SettingChange;
use interlock_protocol::api::declared::{SyncAction, SyncChange, SyncRoute};
use interlock_store::declared::Extras;
use interlock_store::pools::PoolsChange;
use interlock_store::{Change, Workspace, WorkspaceId};
use serde_json::{Value, json};

use super::forerunners::{blueprint, with_closed_gates};
use super::plan::{Act, Plan};
use super::roots::Root;
use super::survey::{Setup, Survey, conveniences};
use super::wishes::{Wish, difference};
use super::{REASON, labels};
use crate::Actor;
use crate::requests::{Proposal, check_may_reject, deciders, differences};
use crate::workspaces::{Asked, Loosening, blank};

pub(super) struct Planner<'a> {
    pub actor: &'a Actor,
    pub survey: &'a Survey,
    pub plan: Plan,
}

impl Planner<'_> {
    /// It starts with every gate closed, and what the file opens follows by the rule for any change.
    pub fn create(&mut self, wish: &Wish<'_>, root: Option<&Root>) {
        let workspace = with_closed_gates(&self.survey.policies, &wish.wanted.workspace);
        let closed = Setup { workspace, extras: wish.wanted.extras.clone() };
        let mut shown = change(wish, SyncAction::Create, SyncRoute::AtOnce, self.first_settings(&closed, &[]));
        shown.settings.retain(|one| one.setting != "state" || root.is_some() || wish.state.is_some());
        let withheld = self.withheld(None, &closed.workspace);
        shown.notes = labels::notes(wish.name(), &withheld);
        let commit = root.map(|root| root.commit.clone());
        self.add(shown, Act::Create { setup: Box::new(closed.clone()), commit, withheld });
        self.change_settings(wish, &closed, true);
    }

    pub fn creation(&self, wish: &Wish<'_>, forerunners: &[&Setup], loosening: &Loosening) -> Change {
        let shown = self.first_settings(&wish.wanted, &loosening.settings);
        Change::CreateWorkspace { blueprint: Box::new(blueprint(&wish.wanted, forerunners)), shown }
    }

    pub fn ask_to_create(&mut self, wish: &Wish<'_>, creation: Change, loosening: Loosening) {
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
        let notes =
            [loosening.words, labels::notes(wish.name(), &self.withheld(None, &wish.wanted.workspace))].concat();
        self.add_unless(waiting, SyncChange { notes, ..shown }, act);
    }

    pub fn update(&mut self, wish: &Wish<'_>, present: &Setup) {
        let (workspace, before, after) = (present.workspace.id.clone(), &present.extras, &wish.wanted.extras);
        let at_once = Extras { previews: before.previews && after.previews, ..after.clone() };
        let adjusted = differences::between(&conveniences(before), &conveniences(&at_once), |_| false);
        if !adjusted.is_empty() {
            let (before, after) = (Box::new(before.clone()), Box::new(at_once));
            let act = Act::Adjust { workspace: workspace.clone(), before, after };
            self.add(change(wish, SyncAction::Update, SyncRoute::AtOnce, adjusted), act);
        }
        if after.previews && !before.previews {
            let switched = differences::between(&json!({"previews": false}), &json!({"previews": true}), |_| true);
            let shown = change(wish, SyncAction::Update, self.route(Some(&workspace)), switched);
            let waiting = self.waiting(wish, |pending| matches!(pending, Change::SwitchPreviewsOn));
            self.add_unless(waiting, shown, Act::SwitchPreviewsOn(workspace.clone()));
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
        let mut asked = Asked {
            change: difference(before, after),
            var_files: var_files.cloned(),
            withheld: self.withheld(Some(before), after),
            reason: Some(REASON.to_owned()),
        };
        let other_repo = self.survey.repo(&after.repo_id).filter(|repo| repo.id != before.repo_id);
        asked.change.repo = other_repo.map(|repo| repo.name.clone());
        let waiting = self.waiting(wish, |pending| {
            matches!(pending, Change::UpdateWorkspace { change, var_files: files, .. }
                if **change == asked.change && files.as_ref().map(|files| &files.paths) == var_files)
        });
        let waiting = waiting.filter(|_| !asks_anew && !weakened.is_empty());
        let route = if weakened.is_empty() { SyncRoute::AtOnce } else { self.route(Some(&before.id)) };
        let notes = [words, labels::notes(wish.name(), &asked.withheld)].concat();
        let shown = SyncChange { notes, ..change(wish, SyncAction::Update, route, settings) };
        self.add_unless(waiting, shown, Act::Update { workspace: before.id.clone(), asked: Box::new(asked) });
    }

    /// Nobody should confirm what a file has stopped asking for. `first` is the workspace's first change.
    pub fn withdraw_the_rest(&mut self, wish: &Wish<'_>, first: usize) {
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

    pub fn finish(mut self, wishes: &[Wish<'_>]) -> Plan {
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

    /// The added labels that are to bring no variable set yet.
    fn withheld(&self, before: Option<&Workspace>, after: &Workspace) -> BTreeSet<String> {
        if self.actor.requester().is_person {
            return BTreeSet::new();
        }
        let is_added = |label: &&String| before.is_none_or(|before| !before.labels.contains(*label));
        labels::selecting(&self.survey.sets, after.labels.iter().filter(is_added))
    }

    /// Of a change that weakens a gate.
    pub fn route(&self, workspace: Option<&WorkspaceId>) -> SyncRoute {
        let acts_alone = self.actor.requester().acts_alone(&deciders(&self.survey.members, workspace));
        if acts_alone { SyncRoute::Alone } else { SyncRoute::Request }
    }

    /// The request that asks for the same already.
    pub fn waiting(&self, wish: &Wish<'_>, is_same: impl Fn(&Change) -> bool) -> Option<String> {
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

pub(super) fn is_same_creation(one: &Change, other: &Change) -> bool {
    matches!((one, other), (Change::CreateWorkspace { blueprint: one, .. }, Change::CreateWorkspace { blueprint: other, .. }) if one == other)
}
