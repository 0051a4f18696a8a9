//! The values that a job gets, and those that must be masked.

use interlock_protocol::runner::JobVariable;
use interlock_rules::variable_sets::{Verdict, contests};
use interlock_rules::variables::{self, Phase};
use interlock_store::{Db, Variable, Vault, Workspace};

use crate::variable_sets::{Sets, stored, ties};
use crate::{Control, Error, Result};

impl Control {
    /// The variables that win in a job's phase, and the secrets of that phase that it is not given but may meet: those
    /// that were replaced, and those that another value hides.
    pub(crate) async fn job_variables(
        &self,
        db: &Db<'_>,
        workspace: &Workspace,
        job: Phase,
    ) -> Result<(Vec<JobVariable>, Vec<String>)> {
        let vault = self.store.vault(&workspace.org_id).await?;
        let all = Sets::variables(db, workspace).await?;
        let (retired, current): (Vec<_>, Vec<_>) = all.into_iter().partition(|offer| offer.content.variable.retired);
        if let Some(tie) = ties(workspace, &current).first() {
            return Err(Error::Conflict(tie.to_string()));
        }
        let mut masked = self.live_identity_tokens(db, workspace, job).await?;
        // A secret that was first set for both phases, and then for applies only, is still a key for applies.
        let for_applies: Vec<String> = current
            .iter()
            .filter(|offer| job == Phase::Plan && offer.phase == Some(Phase::Apply))
            .filter_map(|offer| stored::open(&vault, &offer.content.variable).ok())
            .collect();
        let is_for_applies = |variable: &Variable| {
            !for_applies.is_empty() && stored::open(&vault, variable).is_ok_and(|value| for_applies.contains(&value))
        };
        let mut unused: Vec<_> = retired
            .iter()
            .filter(|offer| variables::reaches(offer.phase, job) && !is_for_applies(&offer.content.variable))
            .collect();
        let mut given = Vec::new();
        for contest in contests(&current, job) {
            unused.extend(contest.judged(Verdict::Hidden));
            for winner in contest.judged(Verdict::Wins) {
                let variable = &winner.content.variable;
                given.push(JobVariable {
                    key: variable.key.clone(),
                    value: stored::open(&vault, variable)?,
                    env: variable.env,
                    secret: variable.secret,
                    phase: winner.phase,
                    hcl: variable.hcl,
                    shared: variable.set_id.is_some(),
                });
            }
        }
        masked.extend(unused.into_iter().flat_map(|offer| secret_texts(&vault, &offer.content.variable)));
        Ok((given, masked))
    }

    /// The values that must be masked wherever they turn up.
    pub(crate) async fn secret_values(&self, db: &Db<'_>, workspace: &Workspace) -> Result<Vec<String>> {
        let vault = self.store.vault(&workspace.org_id).await?;
        let mut values = self.live_identity_tokens(db, workspace, Phase::Apply).await?;
        for offer in Sets::variables(db, workspace).await? {
            let variable = &offer.content.variable;
            if !variable.retired {
                // What cannot be masked must not be shown.
                stored::open(&vault, variable)?;
            }
            values.extend(secret_texts(&vault, variable));
        }
        Ok(values)
    }
}

/// A configuration takes a list or a map apart, so each string in one is a secret by itself.
///
/// Setting a damaged secret again is the way to mend it, so its remains must not get in the way.
fn secret_texts(vault: &Vault, variable: &Variable) -> Vec<String> {
    let Some(value) = variable.secret.then(|| stored::open(vault, variable).ok()).flatten() else { return Vec::new() };
    let is_collection =
        variables::input_name(&variable.key, variable.env).is_some() && value.trim_start().starts_with(['{', '[']);
    let parts = if variable.hcl || is_collection { interlock_config::literal_texts(&value) } else { Vec::new() };
    [parts, vec![value]].concat()
}
