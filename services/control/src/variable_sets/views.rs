//! Showing sets, and what a workspace draws on.

use interlock_protocol::api::Variable;
use interlock_protocol::api::variable_sets::{self as api, Tie, VariableSources};
use interlock_rules::access::Permission;
use interlock_store::variable::Owner;
use interlock_store::variable_sets::VariableSet;
use interlock_store::{Db, OrgId, Vault, Workspace};
use serde_json::{Map, Value, json};

use super::reach::current;
use super::{Holdings, Sets, named, stored, ties};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn variable_sets(&self, actor: &Actor) -> Result<Vec<api::VariableSet>> {
        actor.require(Permission::Read)?;
        let db = self.store.read();
        let overview = Overview::load(&db, actor).await?;
        let vault = self.store.vault(&actor.org.id).await?;
        Ok(overview.holdings.sets.all.iter().map(|set| overview.view(&vault, set)).collect())
    }

    pub async fn variable_set_named(&self, actor: &Actor, name: &str) -> Result<api::VariableSet> {
        let db = self.store.read();
        let set = named(&db, actor, name, Permission::Read).await?;
        let vault = self.store.vault(&actor.org.id).await?;
        Ok(Overview::load(&db, actor).await?.view(&vault, &set))
    }

    pub async fn variable_sources(&self, actor: &Actor, workspace: &str) -> Result<VariableSources> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        let sets = Sets::load(&db, &actor.org.id).await?;
        Ok(VariableSources {
            sets: sets.reaching(&workspace).into_iter().map(|set| set.name.clone()).collect(),
            withheld: sets.all.iter().filter_map(|set| sets.withheld(set, &workspace)).collect(),
            ties: ties(&workspace, &current(sets.variables_of(&db, &workspace).await?)),
            var_files: db.var_file_paths(&workspace.id).await?,
            workspace: workspace.name,
        })
    }

    /// For an organization's export: every variable and var file, with the values that are not secret.
    pub(crate) async fn plain_variables(&self, org: &OrgId) -> Result<Value> {
        let (db, mut workspaces, mut sets) = (self.store.read(), Map::new(), Map::new());
        let vault = self.store.vault(org).await?;
        for workspace in db.workspaces(org).await? {
            let variables = readable(&vault, db.variables(Owner::Workspace(&workspace.id)).await?);
            let var_files = db.var_file_paths(&workspace.id).await?;
            workspaces.insert(workspace.name, json!({"variables": variables, "var_files": var_files}));
        }
        for set in db.variable_sets(org).await? {
            let variables = readable(&vault, db.variables(Owner::Set(&set.id)).await?);
            sets.insert(set.name, json!({"variables": variables}));
        }
        Ok(json!({"workspaces": workspaces, "sets": sets}))
    }
}

struct Overview {
    holdings: Holdings,
    /// By name.
    workspaces: Vec<Workspace>,
    ties: Vec<Tie>,
}

impl Overview {
    async fn load(db: &Db<'_>, actor: &Actor) -> Result<Overview> {
        let mut workspaces = db.workspaces(&actor.org.id).await?;
        workspaces.sort_by(|one, other| one.name.cmp(&other.name));
        let holdings = Holdings::load(db, &actor.org.id, &workspaces).await?;
        let can_tie = |workspace: &&Workspace| {
            holdings.sets.reaching(workspace).windows(2).any(|pair| pair[0].priority == pair[1].priority)
        };
        let ties = workspaces.iter().filter(can_tie).flat_map(|one| ties(one, &holdings.offers(one))).collect();
        Ok(Overview { holdings, workspaces, ties })
    }

    fn view(&self, vault: &Vault, set: &VariableSet) -> api::VariableSet {
        let (sets, workspaces, ties) = (&self.holdings.sets, &self.workspaces, &self.ties);
        let reached = workspaces.iter().filter(|workspace| sets.reaches(set, workspace));
        api::VariableSet {
            name: set.name.clone(),
            description: set.description.clone(),
            labels: set.labels.iter().cloned().collect(),
            everywhere: set.everywhere,
            priority: set.priority,
            variables: readable(vault, self.holdings.of_set(set)),
            workspaces: reached.map(|workspace| workspace.name.clone()).collect(),
            withheld: workspaces.iter().filter_map(|workspace| sets.withheld(set, workspace)).collect(),
            ties: ties.iter().filter(|tie| tie.sets.contains(&set.name)).cloned().collect(),
            created_by: set.created_by.clone(),
            created_at: set.created_at,
        }
    }
}

/// A damaged value is left out, so that it does not hide the rest. The run that needs it names it.
fn readable(vault: &Vault, variables: Vec<interlock_store::Variable>) -> Vec<Variable> {
    let view = |variable: interlock_store::Variable| {
        let value = stored::open(vault, &variable).ok();
        stored::view(variable, value)
    };
    variables.into_iter().map(view).collect()
}
