//! Which sets a workspace gets, and what they offer it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use interlock_protocol::api::variable_sets::Withheld;
use interlock_rules::variable_sets::{self as rules, Layer, Offer, Reach, Tie, Verdict};
use interlock_rules::variables::Phase;
use interlock_store::variable_sets::{VariableSet, VariableSetId};
use interlock_store::{Db, OrgId, Variable, Workspace, WorkspaceId};

use crate::Result;

/// The sets of one organization.
pub(crate) struct Sets {
    /// Newest first.
    pub(super) all: Vec<VariableSet>,
    self_given: HashMap<WorkspaceId, BTreeSet<String>>,
}

/// Stored variables by their owners, newest first, with the retired secrets.
#[derive(Default)]
struct Values {
    own: HashMap<WorkspaceId, Vec<Variable>>,
    shared: HashMap<VariableSetId, Vec<Variable>>,
}

/// An organization's sets, with their variables and those of some workspaces, for a page that shows many.
pub(crate) struct Holdings {
    pub(super) sets: Sets,
    values: Values,
}

/// A stored variable, with the name of its set if it has one.
pub(crate) struct Stored {
    pub variable: Variable,
    pub set: Option<String>,
}

impl Sets {
    pub async fn load(db: &Db<'_>, org: &OrgId) -> Result<Sets> {
        Ok(Sets { all: db.variable_sets(org).await?, self_given: self_given(db, org).await? })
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
    pub async fn variables(db: &Db<'_>, workspace: &Workspace) -> Result<Vec<Offer<Stored>>> {
        let mut all = Sets { all: db.variable_sets(&workspace.org_id).await?, self_given: HashMap::new() };
        if !all.all.is_empty() {
            all.self_given = self_given(db, &workspace.org_id).await?;
        }
        all.variables_of(db, workspace).await
    }

    pub(super) async fn variables_of(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<Offer<Stored>>> {
        let sets = self.reaching(workspace);
        let values = Values::load(db, vec![&workspace.id], sets.iter().map(|set| &set.id).collect()).await?;
        Ok(values.offers(workspace, sets))
    }

    fn reach<'a>(&self, set: &'a VariableSet, workspace: &'a Workspace) -> Reach<'a> {
        let self_given = |label: &str| self.self_given.get(&workspace.id).is_some_and(|labels| labels.contains(label));
        rules::reach(set.everywhere, &set.labels, &workspace.labels, self_given)
    }
}

impl Values {
    async fn load(db: &Db<'_>, workspaces: Vec<&WorkspaceId>, sets: Vec<&VariableSetId>) -> Result<Values> {
        let mut values = Values::default();
        for variable in db.variables_and_retired_of(workspaces, sets).await? {
            match (variable.workspace_id.clone(), variable.set_id.clone()) {
                (Some(workspace), _) => values.own.entry(workspace).or_default().push(variable),
                (None, Some(set)) => values.shared.entry(set).or_default().push(variable),
                (None, None) => {}
            }
        }
        Ok(values)
    }

    fn offers(&self, workspace: &Workspace, sets: Vec<&VariableSet>) -> Vec<Offer<Stored>> {
        let own = self.own.get(&workspace.id).into_iter().flatten();
        let mut offers: Vec<_> = own.map(|variable| offer(variable.clone(), None)).collect();
        for set in sets {
            let shared = self.shared.get(&set.id).into_iter().flatten();
            offers.extend(shared.map(|variable| offer(variable.clone(), Some(set))));
        }
        offers
    }
}

impl Holdings {
    pub async fn load(db: &Db<'_>, org: &OrgId, workspaces: &[Workspace]) -> Result<Holdings> {
        let sets = Sets::load(db, org).await?;
        let workspaces = workspaces.iter().map(|workspace| &workspace.id).collect();
        let values = Values::load(db, workspaces, sets.all.iter().map(|set| &set.id).collect()).await?;
        Ok(Holdings { sets, values })
    }

    /// As [`offers`], for one of the workspaces that were loaded.
    pub fn offers(&self, workspace: &Workspace) -> Vec<Offer<Stored>> {
        current(self.values.offers(workspace, self.sets.reaching(workspace)))
    }

    pub(super) fn of_set(&self, set: &VariableSet) -> Vec<Variable> {
        self.values.shared.get(&set.id).into_iter().flatten().filter(|variable| !variable.retired).cloned().collect()
    }
}

/// The values that a workspace and its sets have now.
pub(crate) async fn offers(db: &Db<'_>, workspace: &Workspace) -> Result<Vec<Offer<Stored>>> {
    Ok(current(Sets::variables(db, workspace).await?))
}

async fn self_given(db: &Db<'_>, org: &OrgId) -> Result<HashMap<WorkspaceId, BTreeSet<String>>> {
    let mut labels: HashMap<_, BTreeSet<_>> = HashMap::new();
    for row in db.self_given_labels(org).await? {
        labels.entry(row.workspace_id).or_default().insert(row.label);
    }
    Ok(labels)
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
