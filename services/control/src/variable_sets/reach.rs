//! Which sets a workspace gets, and what they offer it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use interlock_protocol::api::variable_sets::Withheld;
use interlock_rules::variable_sets::{self as rules, Layer, Offer, Reach, Tie, Verdict};
use interlock_rules::variables::Phase;
use interlock_store::variable::Owner;
use interlock_store::variable_sets::{LabelMove, VariableSet};
use interlock_store::{Db, OrgId, Variable, Workspace};

use crate::Result;

/// The sets of one organization.
pub(crate) struct Sets {
    /// Newest first.
    pub(super) all: Vec<VariableSet>,
    self_given: Vec<LabelMove>,
}

/// A stored variable, with the name of its set if it has one.
pub(crate) struct Stored {
    pub variable: Variable,
    pub set: Option<String>,
}

impl Sets {
    pub async fn load(db: &Db<'_>, org: &OrgId) -> Result<Sets> {
        Ok(Sets { all: db.variable_sets(org).await?, self_given: db.self_given_labels(org).await? })
    }

    /// The strongest first.
    pub fn reaching(&self, workspace: &Workspace) -> Vec<&VariableSet> {
        let mut sets: Vec<&VariableSet> = self.all.iter().filter(|set| self.reaches(set, workspace)).collect();
        sets.sort_by_key(|set| (Reverse(set.priority), set.name.clone()));
        sets
    }

    pub(super) async fn reached_by(&self, db: &Db<'_>, set: &VariableSet) -> Result<Vec<Workspace>> {
        let mut workspaces = db.workspaces(&set.org_id).await?;
        workspaces.retain(|workspace| self.reaches(set, workspace));
        Ok(workspaces)
    }

    pub(super) fn reaches(&self, set: &VariableSet, workspace: &Workspace) -> bool {
        self.reach(set, workspace) == Reach::Reaches
    }

    pub(super) fn withheld(&self, set: &VariableSet, workspace: &Workspace) -> Option<Withheld> {
        let Reach::Withheld { label } = self.reach(set, workspace) else { return None };
        Some(Withheld { set: set.name.clone(), workspace: workspace.name.clone(), label: label.to_owned() })
    }

    /// Every variable that is meant for the workspace, its own and shared, with the retired secrets.
    pub async fn variables(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<Offer<Stored>>> {
        let own = db.variables_and_retired(Owner::Workspace(&workspace.id)).await?;
        let mut offers: Vec<_> = own.into_iter().map(|variable| offer(variable, None)).collect();
        for set in self.reaching(workspace) {
            let shared = db.variables_and_retired(Owner::Set(&set.id)).await?;
            offers.extend(shared.into_iter().map(|variable| offer(variable, Some(set))));
        }
        Ok(offers)
    }

    fn reach<'a>(&self, set: &'a VariableSet, workspace: &'a Workspace) -> Reach<'a> {
        let self_given =
            |label: &str| self.self_given.iter().any(|row| row.workspace_id == workspace.id && row.label == label);
        rules::reach(set.everywhere, &set.labels, &workspace.labels, self_given)
    }
}

/// The values that a workspace and its sets have now.
pub(crate) async fn offers(db: &Db<'_>, workspace: &Workspace) -> Result<Vec<Offer<Stored>>> {
    let all = Sets::load(db, &workspace.org_id).await?.variables(db, workspace).await?;
    Ok(current(all))
}

pub(super) fn current(mut offers: Vec<Offer<Stored>>) -> Vec<Offer<Stored>> {
    offers.retain(|offer| !offer.content.variable.retired);
    offers
}

/// Of both phases, so that no plan is approved whose apply could not start.
pub(crate) fn ties(workspace: &Workspace, offers: &[Offer<Stored>]) -> Vec<Tie> {
    let contests = [Phase::Plan, Phase::Apply].into_iter().flat_map(|phase| rules::contests(offers, phase));
    let ties = contests.filter_map(|contest| {
        let sets: Vec<String> = contest.judged(Verdict::Tied).filter_map(|offer| offer.content.set.clone()).collect();
        let (workspace, key) = (workspace.name.clone(), contest.key.to_owned());
        (!sets.is_empty()).then_some(Tie { workspace, key, env: contest.env, sets })
    });
    Vec::from_iter(ties.collect::<BTreeSet<_>>())
}

fn offer(variable: Variable, set: Option<&VariableSet>) -> Offer<Stored> {
    Offer {
        key: variable.key.clone(),
        env: variable.env,
        phase: variable.phase.map(|phase| *phase),
        layer: set.map_or(Layer::Workspace, |set| Layer::Set(set.priority)),
        content: Stored { variable, set: set.map(|set| set.name.clone()) },
    }
}
