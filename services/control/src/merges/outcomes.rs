//! What became of a merged pull request in each workspace.

use std::collections::BTreeMap;

use interlock_rules::run::{self, RunStatus};
use interlock_store::{Repo, Run, Workspace, WorkspaceId};

use crate::{Control, Result, order};

pub(crate) struct PullOutcome {
    pub workspace: Workspace,
    /// The first run with the pull request that was accepted or is applying, or else the newest.
    pub run: Run,
    /// How its plan differs from the pull request's preview: one sentence, without values.
    pub difference: Option<String>,
    /// What takes a signature, and was not in the preview like this.
    pub surprises: usize,
    /// One sentence, while the run is queued behind other workspaces.
    pub waits_for: Option<String>,
}

impl Control {
    /// By the workspace's name.
    pub(crate) async fn pull_outcomes(&self, repo: &Repo, number: i64) -> Result<Vec<PullOutcome>> {
        let db = self.store.read();
        let mut telling = BTreeMap::<WorkspaceId, Run>::new();
        for run in db.runs_of_pull(&repo.id, number).await? {
            let earlier = telling.get(&run.workspace_id);
            let tells = |run: &Run| {
                *run.status == RunStatus::Applying || run::is_accepted(*run.kind, &run.options, *run.status)
            };
            if !earlier.is_some_and(tells) {
                telling.insert(run.workspace_id.clone(), run);
            }
        }
        let mut outcomes = Vec::new();
        for run in telling.into_values() {
            let mut pulls = db.linked_pulls(&run.id).await?;
            pulls.retain(|pull| pull.facts.number == number);
            let against = self.against_preview(&db, &run, &pulls).await?;
            let workspace = db.get(&run.workspace_id).await?;
            outcomes.push(PullOutcome {
                waits_for: order::comes_after(&order::awaited(&db, &workspace, &run).await?),
                workspace,
                surprises: against.as_ref().map_or(0, |against| against.surprises),
                difference: against.map(|against| against.summary),
                run,
            });
        }
        outcomes.sort_by(|one, other| one.workspace.name.cmp(&other.workspace.name));
        Ok(outcomes)
    }
}
