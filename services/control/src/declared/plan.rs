//! From all wishes to a plan, or to every mistake that stands in its way.

use std::collections::{BTreeSet, HashMap};

use interlock_connectors::git::Commit;
use interlock_protocol::api::declared::{Mistake, SyncPlan, SyncRoute};
use interlock_rules::access::Permission;
use interlock_store::declared::Extras;
use interlock_store::pools::PoolId;
use interlock_store::{Request, Word, WorkspaceId};

use super::forerunners::{Forerunners, shortfall};
use super::planner::{Planner, is_same_creation};
use super::roots::Roots;
use super::sequence;
use super::survey::{Setup, Survey};
use super::wishes::{Wish, Wishes};
use crate::Actor;
use crate::requests::Proposal;
use crate::workspaces::Asked;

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
        withheld: BTreeSet<String>,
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
    SwitchPreviewsOn(WorkspaceId),
    Withdraw(Box<Request>),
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
            let opens_a_branch = forerunners.opens_a_branch(&wish.wanted.workspace);
            let loosening = shortfall(&survey.policies, &survey.freezes, &before, &wish.wanted, opens_a_branch);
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

fn is_fulfilled(wish: &Wish<'_>) -> bool {
    wish.present
        .is_some_and(|present| present.workspace == wish.wanted.workspace && present.extras == wish.wanted.extras)
}
