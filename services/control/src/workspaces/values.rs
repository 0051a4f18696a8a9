//! Opening the sealed values of a workspace's variables.

use interlock_protocol::runner::JobVariable;
use interlock_rules::variables::{self, Phase};
use interlock_store::{Db, Variable, VariableId, Vault, Workspace};

use crate::{Control, Error, Result};

impl Control {
    /// The variables of a job's phase, and the values that its secrets had before.
    pub(crate) async fn job_variables(
        &self,
        db: &Db<'_>,
        workspace: &Workspace,
        job: Phase,
    ) -> Result<(Vec<JobVariable>, Vec<String>)> {
        let (mut current, mut former) = (Vec::new(), Vec::new());
        for (variable, value) in self.open_with_retired(db, workspace).await? {
            let phase = variable.phase.map(|phase| *phase);
            match variable.retired {
                _ if !variables::reaches(phase, job) => {}
                true => former.extend(with_parts(&variable, value)),
                false => current.push(JobVariable {
                    key: variable.key,
                    value,
                    env: variable.env,
                    secret: variable.secret,
                    phase,
                }),
            }
        }
        Ok((current, former))
    }

    /// The values that must be masked wherever they turn up.
    pub(crate) async fn secret_values(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<String>> {
        let opened = self.open_with_retired(db, workspace).await?;
        let secrets = opened.into_iter().filter(|(variable, _)| variable.secret);
        Ok(secrets.flat_map(|(variable, value)| with_parts(&variable, value)).collect())
    }

    async fn open_with_retired(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<(Variable, String)>> {
        let (mut opened, retired) =
            (self.open_variables(db, workspace).await?, db.retired_secrets(&workspace.id).await?);
        let vault = self.store.vault(&workspace.org_id).await?;
        // Setting a damaged secret again is the way to mend it, so its remains must not get in the way.
        opened.extend(retired.into_iter().filter_map(|variable| open(&vault, variable).ok()));
        Ok(opened)
    }

    pub(super) async fn open_variables(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<(Variable, String)>> {
        let vault = self.store.vault(&workspace.org_id).await?;
        db.variables(&workspace.id).await?.into_iter().map(|variable| open(&vault, variable)).collect()
    }
}

/// A configuration takes a list or a map apart, so each string in one is a secret by itself.
fn with_parts(variable: &Variable, value: String) -> Vec<String> {
    let is_collection =
        variables::input_name(&variable.key, variable.env).is_some() && value.trim_start().starts_with(['{', '[']);
    let parts = if is_collection { interlock_config::literal_texts(&value) } else { Vec::new() };
    [parts, vec![value]].concat()
}

fn open(vault: &Vault, variable: Variable) -> Result<(Variable, String)> {
    let value = vault.open_json(&purpose(&variable.id), &variable.value).map_err(|_| {
        Error::Conflict(format!(
            "The stored value of the variable {} is damaged. Set it again with `interlock var set`.",
            variable.key
        ))
    })?;
    Ok((variable, value))
}

pub(super) fn purpose(id: &VariableId) -> String {
    format!("variable {id}")
}
