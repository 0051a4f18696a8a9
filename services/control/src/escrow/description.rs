//! What a person needs besides the state to recreate its workspace.

use interlock_protocol::api::escrow::{
    DESCRIPTION_FORMAT_VERSION, DescribedRepository, DescribedState, DescribedVariable, Description,
};
use interlock_store::{Db, RunId, State, Variable, Workspace};

use crate::Result;
use crate::variable_sets::offers;

pub(super) async fn describe(db: &Db<'_>, workspace: &Workspace, state: &State, sha256: &str) -> Result<Description> {
    let repo = db.find(&workspace.repo_id).await?;
    let variable =
        |variable: Variable| DescribedVariable { key: variable.key, env: variable.env, secret: variable.secret };
    Ok(Description {
        format_version: DESCRIPTION_FORMAT_VERSION,
        org: db.get(&workspace.org_id).await?.name,
        workspace: workspace.name.clone(),
        repository: repo.map(|repo| DescribedRepository { name: repo.name, url: repo.url }),
        branch: workspace.branch.clone(),
        directory: workspace.directory.clone(),
        engine: *workspace.engine,
        external_backend: workspace.backend.clone().filter(|_| workspace.is_external()).map(|backend| backend.0),
        commit: commit_of(db, workspace, state.run_id.as_ref().or(workspace.accepted_run.as_ref())).await?,
        labels: workspace.labels.iter().cloned().collect(),
        variables: offers(db, workspace).await?.into_iter().map(|offer| variable(offer.content.variable)).collect(),
        var_files: db.var_file_paths(&workspace.id).await?,
        state: DescribedState {
            version: state.id.to_string(),
            serial: state.serial.cast_unsigned(),
            lineage: state.lineage.clone(),
            objects: state.resources.cast_unsigned(),
            sha256: sha256.to_owned(),
            written_at: state.created_at,
        },
    })
}

/// The run's commit, unless the workspace has since moved elsewhere. Then, and without a run, the branch's.
pub(super) async fn commit_of(db: &Db<'_>, workspace: &Workspace, run: Option<&RunId>) -> Result<Option<String>> {
    let run = db.get_optional(run).await?;
    let run = run.filter(|run| run.repo_id == workspace.repo_id && run.directory == workspace.directory);
    Ok(run.map(|run| run.commit_id).or_else(|| workspace.head.clone()))
}
