//! What a plan is made from, and when that has moved.

use chrono::{DateTime, Utc};
use interlock_rules::staleness::{self, PlanInputs, Staleness};
use interlock_store::{Db, Run, Workspace};

use super::plan_again;
use crate::Result;

pub(crate) async fn current_inputs(db: &Db<'_>, workspace: &Workspace) -> Result<PlanInputs> {
    let state = db.get(&workspace.state_id).await?;
    Ok(PlanInputs {
        state_version: state.id.to_string(),
        state_serial: state.serial.cast_unsigned(),
        state_lineage: state.lineage,
        variables_version: workspace.variables_version,
        settings_version: workspace.settings_version,
    })
}

/// Why the run's plan can no longer be applied, with the next step. A run that is still queued has no plan.
pub(crate) async fn staleness(
    db: &Db<'_>,
    workspace: &Workspace,
    run: &Run,
    now: DateTime<Utc>,
) -> Result<Option<String>> {
    let Some(planned) = &run.inputs else { return Ok(None) };
    let by_age = || run.expires_at.map_or(Ok(()), |at| staleness::check_age(at, now));
    let verdict = staleness::check_inputs(planned, &current_inputs(db, workspace).await?).and_then(|()| by_age());
    Ok(verdict.err().map(|why: Staleness| format!("{why} {}", plan_again(&run.id))))
}
