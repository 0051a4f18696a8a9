//! A workspace's own variables.

use interlock_protocol::api::{self, Done, SetVariable, VariableQuery};
use interlock_rules::access::Permission;
use interlock_rules::variables::{self, VariableError};
use interlock_store::variable::Owner;
use interlock_store::{Variable, VariableChange, Workspace};

use crate::variable_sets::{offers, stored};
use crate::work::{Event, Work};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn variables(&self, actor: &Actor, workspace: &str) -> Result<Vec<api::Variable>> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        let vault = self.store.vault(&workspace.org_id).await?;
        let view =
            |variable: Variable| stored::open(&vault, &variable).map(|value| stored::view(variable, Some(value)));
        db.variables(Owner::Workspace(&workspace.id)).await?.into_iter().map(view).collect()
    }

    pub async fn variable_set(
        &self,
        actor: &Actor,
        workspace: &str,
        key: &str,
        mut set: SetVariable,
    ) -> Result<api::Variable> {
        let seen = actor.workspace(&self.store.read(), workspace, Permission::Administer).await?;
        stored::check(key, &set)?;
        let declared = self.declaration(&seen, key, set.env).await?;
        let is_input = variables::input_name(key, set.env).is_some();
        if set.phase.is_some() && is_input && !declared.as_ref().is_some_and(|declared| declared.ephemeral) {
            return Err(VariableError::PhaseOfOrdinary(key.to_owned()).into());
        }
        set.secret |= declared.is_some_and(|declared| declared.sensitive);

        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Administer).await?;
        let (variable, details) = work.put_variable(Owner::Workspace(&workspace.id), key, &set).await?;
        work.note_variable_change(actor.responsible(), workspace, key, Event::new("variable.set", details)).await?;
        work.commit().await?;
        Ok(stored::view(variable, Some(set.value)))
    }

    pub async fn variable_remove(
        &self,
        actor: &Actor,
        workspace: &str,
        key: &str,
        which: &VariableQuery,
    ) -> Result<Done> {
        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Administer).await?;
        let list = format!("var list {}", workspace.name);
        let details = work.remove_variable(Owner::Workspace(&workspace.id), key, which, &list).await?;
        work.note_variable_change(actor.responsible(), workspace, key, Event::new("variable.removed", details)).await?;
        work.commit().await?;
        Ok(Done { message: format!("The variable {key} is removed.") })
    }

    /// The `variable` block that the key sets, at the head of the branch.
    pub(crate) async fn declaration(
        &self,
        workspace: &Workspace,
        key: &str,
        env: bool,
    ) -> Result<Option<interlock_config::Variable>> {
        let (Some(name), Some(head)) = (variables::input_name(key, env), &workspace.head) else { return Ok(None) };
        let root = self.source(workspace, head).await?.root.ok();
        Ok(root.and_then(|root| root.variables().iter().find(|variable| variable.name == name).cloned()))
    }
}

impl Work<'_> {
    /// A variable is often set before the commit that declares it `sensitive` is merged. One of a set becomes secret
    /// for every workspace, since the set's page would show it.
    pub(crate) async fn hide_sensitive_variables(&mut self, workspace: &Workspace, sensitive: &[String]) -> Result<()> {
        if sensitive.is_empty() {
            return Ok(());
        }
        for variable in offers(self, workspace).await?.into_iter().map(|offer| offer.content.variable) {
            let input = variables::input_name(&variable.key, variable.env);
            if !variable.secret && sensitive.iter().any(|name| input == Some(name)) {
                self.update(&Variable { secret: true, ..variable }).await?;
            }
        }
        Ok(())
    }

    /// Makes the open plan stale, and `person` a maker of the next. `what` completes "changed the variable …".
    pub(crate) async fn note_variable_change(
        &mut self,
        person: &str,
        mut workspace: Workspace,
        what: &str,
        event: Event,
    ) -> Result<()> {
        self.count_variable_change(person, &mut workspace, what).await?;
        self.record(event.in_workspace(&workspace)).await?;
        self.save_variables_version(&workspace).await
    }

    /// The caller saves the workspace.
    pub(crate) async fn count_variable_change(
        &mut self,
        person: &str,
        workspace: &mut Workspace,
        what: &str,
    ) -> Result<()> {
        workspace.variables_version += 1;
        let (workspace_id, version) = (workspace.id.clone(), workspace.variables_version);
        Ok(self
            .insert(&VariableChange { workspace_id, version, person: person.to_owned(), key: what.to_owned() })
            .await?)
    }

    pub(crate) async fn save_variables_version(&mut self, workspace: &Workspace) -> Result<()> {
        self.update(workspace).await?;
        self.retire_stale_plan(workspace).await
    }
}
