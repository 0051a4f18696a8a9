//! A workspace's variables.

use interlock_protocol::api::{self, Done, Phase, SetVariable, VariableQuery};
use interlock_rules::access::Permission;
use interlock_rules::variables::{self, VariableError};
use interlock_store::{Variable, VariableChange, VariableId, Word, Workspace};
use serde_json::{Value, json};

use super::values::purpose;
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

const MAX_VARIABLES: usize = 500;
const RETIRED_SECRETS_KEPT: usize = 500;

impl Control {
    pub async fn variables(&self, actor: &Actor, workspace: &str) -> Result<Vec<api::Variable>> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        Ok(self
            .open_variables(&db, &workspace)
            .await?
            .into_iter()
            .map(|(variable, value)| view(variable, value))
            .collect())
    }

    /// A key has one value for both phases, or one for each. So giving it a phase takes it from the other.
    pub async fn variable_set(
        &self,
        actor: &Actor,
        workspace: &str,
        key: &str,
        set: SetVariable,
    ) -> Result<api::Variable> {
        let seen = actor.workspace(&self.store.read(), workspace, Permission::Administer).await?;
        variables::check(key, set.env, &set.value)?;
        let declared = self.declaration(&seen, key, set.env).await?;
        let is_input = variables::input_name(key, set.env).is_some();
        if set.phase.is_some() && is_input && !declared.as_ref().is_some_and(|declared| declared.ephemeral) {
            return Err(VariableError::PhaseOfOrdinary(key.to_owned()).into());
        }

        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Administer).await?;
        let all = work.variables(&workspace.id).await?;
        let replaced: Vec<&Variable> = all
            .iter()
            .filter(|old| {
                is_named(old, key, set.env, set.phase) || is_named(old, key, set.env, None) && old.phase.is_none()
            })
            .collect();
        if all.len() - replaced.len() >= MAX_VARIABLES {
            return Err(Error::Conflict(format!(
                "A workspace has at most {MAX_VARIABLES} variables. Remove one first."
            )));
        }
        // Forgetting --secret while rotating a value must not reveal it.
        let secret =
            set.secret || replaced.iter().any(|old| old.secret) || declared.is_some_and(|declared| declared.sensitive);
        let before = describe(replaced.iter().copied());
        for old in replaced {
            work.retire(old).await?;
        }
        let id = VariableId::generate();
        let variable = Variable {
            value: work.vault().await?.seal_json(&purpose(&id), &set.value)?,
            id,
            workspace_id: workspace.id.clone(),
            key: key.to_owned(),
            env: set.env,
            phase: set.phase.map(Word),
            secret,
            retired: false,
            updated_by: actor.name().to_owned(),
            updated_at: work.now,
        };
        work.insert(&variable).await?;
        let details = json!({
            "key": key, "env": set.env, "secret": secret, "phase": set.phase,
            "before": before, "after": describe([&variable]),
        });
        work.note_variable_change(actor, workspace, key, "variable.set", details).await?;
        work.commit().await?;
        Ok(view(variable, set.value))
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
        let mut named = work.variables(&workspace.id).await?;
        if which.forget {
            named.extend(work.retired_secrets(&workspace.id).await?);
        }
        named.retain(|variable| is_named(variable, key, which.env, which.phase));
        if named.is_empty() {
            let noun = if which.env { "environment variable" } else { "variable" };
            return Err(Error::no_such(noun, key, &format!("var list {}", workspace.name)));
        }
        for variable in &named {
            if which.forget {
                work.delete(variable).await?;
            } else {
                work.retire(variable).await?;
            }
        }
        let phases: Vec<Option<Phase>> = named.iter().map(|variable| variable.phase.map(|phase| *phase)).collect();
        let details = json!({
            "key": key, "env": which.env, "phases": phases, "forgotten": which.forget,
            "before": describe(named.iter().filter(|variable| !variable.retired)), "after": [],
        });
        work.note_variable_change(actor, workspace, key, "variable.removed", details).await?;
        work.commit().await?;
        Ok(Done { message: format!("The variable {key} is removed.") })
    }

    /// The `variable` block that the key sets, at the head of the branch.
    async fn declaration(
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
    /// A variable is often set before the commit that declares it `sensitive` is merged.
    pub(crate) async fn hide_sensitive_variables(&mut self, workspace: &Workspace, sensitive: &[String]) -> Result<()> {
        for variable in self.variables(&workspace.id).await? {
            let input = variables::input_name(&variable.key, variable.env);
            if !variable.secret && sensitive.iter().any(|name| input == Some(name)) {
                self.update(&Variable { secret: true, ..variable }).await?;
            }
        }
        Ok(())
    }

    async fn retire(&mut self, variable: &Variable) -> Result<()> {
        if !variable.secret {
            return Ok(self.delete(variable).await?);
        }
        let retired = Variable { retired: true, updated_at: self.now, ..variable.clone() };
        self.update(&retired).await?;
        for oldest in self.retired_secrets(&variable.workspace_id).await?.iter().skip(RETIRED_SECRETS_KEPT) {
            self.delete(oldest).await?;
        }
        Ok(())
    }

    async fn note_variable_change(
        &mut self,
        actor: &Actor,
        mut workspace: Workspace,
        key: &str,
        kind: &str,
        details: Value,
    ) -> Result<()> {
        workspace.variables_version += 1;
        self.update(&workspace).await?;
        self.insert(&VariableChange {
            workspace_id: workspace.id.clone(),
            version: workspace.variables_version,
            person: actor.responsible().to_owned(),
            key: key.to_owned(),
        })
        .await?;
        self.record(Event::new(kind, details).in_workspace(&workspace)).await?;
        self.retire_stale_plan(&workspace).await
    }
}

/// For the audit log, which never holds a value. A key can have one entry for each phase.
fn describe<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Value {
    let entry = |variable: &Variable| json!({"secret": variable.secret, "phase": variable.phase.map(|phase| *phase), "set_by": variable.updated_by});
    variables.into_iter().map(entry).collect()
}

/// Without a phase, a key names its values of every phase.
fn is_named(variable: &Variable, key: &str, env: bool, phase: Option<Phase>) -> bool {
    variable.key == key && variable.env == env && (phase.is_none() || variable.phase == phase.map(Word))
}

fn view(variable: Variable, value: String) -> api::Variable {
    api::Variable {
        key: variable.key,
        value: (!variable.secret).then_some(value),
        env: variable.env,
        secret: variable.secret,
        phase: variable.phase.map(|phase| *phase),
        updated_by: variable.updated_by,
        updated_at: variable.updated_at,
    }
}
