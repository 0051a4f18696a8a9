//! Writing and opening variables, be they a workspace's or a set's.

use interlock_protocol::api::{self, Phase, SetVariable, VariableQuery};
use interlock_rules::variables::{self, VariableError};
use interlock_store::variable::Owner;
use interlock_store::{Variable, VariableId, Vault, Word, WorkspaceId};
use serde_json::{Value, json};

use crate::work::Work;
use crate::{Error, Result};

const MAX_VARIABLES: usize = 500;
const RETIRED_SECRETS_KEPT: usize = 500;

impl Work<'_> {
    /// A key has one value for both phases, or one for each. So giving it a phase takes it from the other. Also gives
    /// the details of the audit event.
    pub(crate) async fn put_variable(
        &mut self,
        owner: Owner<'_>,
        key: &str,
        set: &SetVariable,
    ) -> Result<(Variable, Value)> {
        let all = self.variables(owner).await?;
        let replaced: Vec<&Variable> = all
            .iter()
            .filter(|old| {
                is_named(old, key, set.env, set.phase) || is_named(old, key, set.env, None) && old.phase.is_none()
            })
            .collect();
        if all.len() - replaced.len() >= MAX_VARIABLES {
            return Err(Error::Conflict(format!(
                "A workspace or a set has at most {MAX_VARIABLES} variables. Remove one first."
            )));
        }
        // Forgetting --secret while rotating a value must not reveal it.
        let secret = set.secret || replaced.iter().any(|old| old.secret);
        let before = describe(replaced.iter().copied());
        for old in replaced {
            self.retire(owner, old).await?;
        }
        let (id, (workspace_id, set_id)) = (VariableId::generate(), owner.ids());
        let variable = Variable {
            value: self.vault().await?.seal_json(&purpose(&id), &set.value)?,
            id,
            workspace_id,
            set_id,
            key: key.to_owned(),
            env: set.env,
            phase: set.phase.map(Word),
            secret,
            hcl: set.hcl,
            retired: false,
            updated_by: self.actor.clone(),
            updated_at: self.now,
        };
        self.insert(&variable).await?;
        let details = json!({
            "key": key, "env": set.env, "secret": secret, "phase": set.phase, "hcl": set.hcl,
            "before": before, "after": describe([&variable]),
        });
        Ok((variable, details))
    }

    /// Gives the details of the audit event. `list` is the command that shows the owner's variables.
    pub(crate) async fn remove_variable(
        &mut self,
        owner: Owner<'_>,
        key: &str,
        which: &VariableQuery,
        list: &str,
    ) -> Result<Value> {
        let mut named = self.variables_and_retired(owner).await?;
        named.retain(|variable| (which.forget || !variable.retired) && is_named(variable, key, which.env, which.phase));
        if named.is_empty() {
            return Err(Error::no_such(if which.env { "environment variable" } else { "variable" }, key, list));
        }
        for variable in &named {
            if which.forget {
                self.delete(variable).await?;
            } else {
                self.retire(owner, variable).await?;
            }
        }
        let phases: Vec<Option<Phase>> = named.iter().map(|variable| variable.phase.map(|phase| *phase)).collect();
        Ok(json!({
            "key": key, "env": which.env, "phases": phases, "forgotten": which.forget,
            "before": describe(named.iter().filter(|variable| !variable.retired)), "after": [],
        }))
    }

    /// A workspace's state may hold the secrets of a set that it no longer gets. They become retired ones of its own.
    pub(super) async fn keep_masking(&mut self, workspace: &WorkspaceId, variables: &[Variable]) -> Result<()> {
        let vault = self.vault().await?;
        for secret in variables.iter().filter(|variable| variable.secret) {
            let (id, Ok(value)) = (VariableId::generate(), open(&vault, secret)) else { continue };
            let value = vault.seal_json(&purpose(&id), &value)?;
            let (workspace_id, set_id) = Owner::Workspace(workspace).ids();
            let updated_at = if secret.retired { secret.updated_at } else { self.now };
            self.insert(&Variable { id, workspace_id, set_id, value, retired: true, updated_at, ..secret.clone() })
                .await?;
        }
        self.forget_oldest(Owner::Workspace(workspace)).await
    }

    async fn retire(&mut self, owner: Owner<'_>, variable: &Variable) -> Result<()> {
        if !variable.secret {
            return Ok(self.delete(variable).await?);
        }
        let retired = Variable { retired: true, updated_at: self.now, ..variable.clone() };
        self.update(&retired).await?;
        self.forget_oldest(owner).await
    }

    async fn forget_oldest(&mut self, owner: Owner<'_>) -> Result<()> {
        for oldest in self.retired_secrets(owner).await?.iter().skip(RETIRED_SECRETS_KEPT) {
            self.delete(oldest).await?;
        }
        Ok(())
    }
}

pub(crate) fn check(key: &str, set: &SetVariable) -> Result<()> {
    variables::check(key, set.env, &set.value)?;
    match (set.hcl, set.env) {
        (true, true) => Err(VariableError::HclInEnvironment.into()),
        (true, false) => interlock_config::values::check(&set.value).map_err(|error| Error::Invalid(error.to_string())),
        (false, _) => Ok(()),
    }
}

pub(crate) fn open(vault: &Vault, variable: &Variable) -> Result<String> {
    vault.open_json(&purpose(&variable.id), &variable.value).map_err(|_| {
        let command = if variable.set_id.is_some() { "varset set" } else { "var set" };
        Error::Conflict(format!(
            "The stored value of the variable {} is damaged. Set it again with `interlock {command}`.",
            variable.key
        ))
    })
}

pub(crate) fn view(variable: Variable, value: Option<String>) -> api::Variable {
    api::Variable {
        key: variable.key,
        value: value.filter(|_| !variable.secret),
        env: variable.env,
        secret: variable.secret,
        hcl: variable.hcl,
        phase: variable.phase.map(|phase| *phase),
        updated_by: variable.updated_by,
        updated_at: variable.updated_at,
    }
}

fn purpose(id: &VariableId) -> String {
    format!("variable {id}")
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
