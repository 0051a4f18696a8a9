//! Showing sets, and what a workspace draws on.

use interlock_protocol::api::Variable;
use interlock_protocol::api::variable_sets::{self as api, Tie, VariableSources};
use interlock_rules::access::Permission;
use interlock_store::variable::Owner;
use interlock_store::variable_sets::VariableSet;
use interlock_store::{Db, OrgId, Workspace};
use serde_json::{Map, Value, json};

use super::reach::current;
use super::{Sets, named, stored, ties};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn variable_sets(&self, actor: &Actor) -> Result<Vec<api::VariableSet>> {
        actor.require(Permission::Read)?;
        let db = self.store.read();
        let overview = Overview::load(&db, actor).await?;
        let mut views = Vec::new();
        for set in &overview.sets.all {
            views.push(self.view_set(&db, &overview, set).await?);
        }
        Ok(views)
    }

    pub async fn variable_set_named(&self, actor: &Actor, name: &str) -> Result<api::VariableSet> {
        let db = self.store.read();
        let set = named(&db, actor, name, Permission::Read).await?;
        self.view_set(&db, &Overview::load(&db, actor).await?, &set).await
    }

    pub async fn variable_sources(&self, actor: &Actor, workspace: &str) -> Result<VariableSources> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        let sets = Sets::load(&db, &actor.org.id).await?;
        Ok(VariableSources {
            sets: sets.reaching(&workspace).into_iter().map(|set| set.name.clone()).collect(),
            withheld: sets.all.iter().filter_map(|set| sets.withheld(set, &workspace)).collect(),
            ties: ties_in(&db, &sets, &workspace).await?,
            var_files: db.var_file_paths(&workspace.id).await?,
            workspace: workspace.name,
        })
    }

    /// For an organization's export: every variable and var file, with the values that are not secret.
    pub(crate) async fn plain_variables(&self, org: &OrgId) -> Result<Value> {
        let (db, mut workspaces, mut sets) = (self.store.read(), Map::new(), Map::new());
        for workspace in db.workspaces(org).await? {
            let variables = self.readable_variables(&db, org, Owner::Workspace(&workspace.id)).await?;
            let var_files = db.var_file_paths(&workspace.id).await?;
            workspaces.insert(workspace.name, json!({"variables": variables, "var_files": var_files}));
        }
        for set in db.variable_sets(org).await? {
            let variables = self.readable_variables(&db, org, Owner::Set(&set.id)).await?;
            sets.insert(set.name, json!({"variables": variables}));
        }
        Ok(json!({"workspaces": workspaces, "sets": sets}))
    }

    /// A damaged value is left out, so that it does not hide the rest. The run that needs it names it.
    async fn readable_variables(&self, db: &Db<'_>, org: &OrgId, owner: Owner<'_>) -> Result<Vec<Variable>> {
        let vault = self.store.vault(org).await?;
        let variables = db.variables(owner).await?.into_iter().map(|variable| {
            let value = stored::open(&vault, &variable).ok();
            stored::view(variable, value)
        });
        Ok(variables.collect())
    }

    async fn view_set(&self, db: &Db<'_>, overview: &Overview, set: &VariableSet) -> Result<api::VariableSet> {
        let Overview { sets, workspaces, ties } = overview;
        let variables = self.readable_variables(db, &set.org_id, Owner::Set(&set.id)).await?;
        let reached = workspaces.iter().filter(|workspace| sets.reaches(set, workspace));
        Ok(api::VariableSet {
            name: set.name.clone(),
            description: set.description.clone(),
            labels: set.labels.iter().cloned().collect(),
            everywhere: set.everywhere,
            priority: set.priority,
            variables,
            workspaces: reached.map(|workspace| workspace.name.clone()).collect(),
            withheld: workspaces.iter().filter_map(|workspace| sets.withheld(set, workspace)).collect(),
            ties: ties.iter().filter(|tie| tie.sets.contains(&set.name)).cloned().collect(),
            created_by: set.created_by.clone(),
            created_at: set.created_at,
        })
    }
}

struct Overview {
    sets: Sets,
    /// By name.
    workspaces: Vec<Workspace>,
    ties: Vec<Tie>,
}

impl Overview {
    async fn load(db: &Db<'_>, actor: &Actor) -> Result<Overview> {
        let (sets, mut workspaces) = (Sets::load(db, &actor.org.id).await?, db.workspaces(&actor.org.id).await?);
        workspaces.sort_by(|one, other| one.name.cmp(&other.name));
        let mut ties = Vec::new();
        for workspace in &workspaces {
            ties.extend(ties_in(db, &sets, workspace).await?);
        }
        Ok(Overview { sets, workspaces, ties })
    }
}

async fn ties_in(db: &Db<'_>, sets: &Sets, workspace: &Workspace) -> Result<Vec<Tie>> {
    if !sets.reaching(workspace).windows(2).any(|pair| pair[0].priority == pair[1].priority) {
        return Ok(Vec::new());
    }
    Ok(ties(workspace, &current(sets.variables(db, workspace).await?)))
}
