//! What a review takes from a workspace's earlier runs, and from the commits since.

use std::sync::Arc;

use interlock_config::{Configuration, Files};
use interlock_connectors::git::{self, Mirror};
use interlock_protocol::api::Commit;
use interlock_review::Memory;
use interlock_rules::names::fold_email;
use interlock_store::{BlobKind, Changes, Db, Run, StoreError, Vault, Workspace};

use crate::{Control, Result, blocking};

/// The commits whose pushers are looked up. Authors count however long the history is.
const COMMITS_KEPT: usize = 1000;

/// The accepted run and the last apply's.
pub(super) async fn earlier_runs(db: &Db<'_>, workspace: &Workspace) -> Result<[Option<Run>; 2]> {
    let (accepted, last_apply) = (workspace.accepted_run.as_ref(), workspace.last_apply_run.as_ref());
    let runs = db.find_all(accepted.into_iter().chain(last_apply).collect()).await?;
    Ok([runs.get_optional(accepted)?.cloned(), runs.get_optional(last_apply)?.cloned()])
}

pub(super) async fn base_configuration(
    db: &Db<'_>,
    vault: &Arc<Vault>,
    base: Option<Run>,
) -> Result<Option<Configuration>> {
    let Some(base) = base else { return Ok(None) };
    let plan = db.plan_of(&base.id).await?;
    let Some(files) = unless_lost::<Files>(vault.get_json(BlobKind::Configuration, &plan.configuration).await)? else {
        return Ok(None);
    };
    blocking(move || Ok(Some(Configuration::read(&files, &base.directory, *base.engine)))).await
}

impl Control {
    /// That of the newer of the two runs. None if it is lost.
    pub(crate) async fn memory(
        &self,
        db: &Db<'_>,
        accepted: Option<&Run>,
        last_apply: Option<&Run>,
    ) -> Result<Option<Memory>> {
        let Some(run) = accepted.into_iter().chain(last_apply).max_by_key(|run| run.number) else {
            return Ok(Some(Memory::default()));
        };
        let (plan, vault) = (db.plan_of(&run.id).await?, self.store.vault(&run.org_id).await?);
        let memory = unless_lost::<Memory>(vault.get_json(BlobKind::Memory, &plan.memory).await)?;
        let was_accepted = accepted.is_some_and(|accepted| accepted.id == run.id);
        Ok(memory.map(|memory| if was_accepted { memory.accepted() } else { memory }))
    }

    /// The changes since the accepted run, and the last apply's commit if the run's does not descend from it.
    pub(crate) async fn trace_history(
        &self,
        run: &Run,
        accepted: Option<&Run>,
        last_apply: Option<&Run>,
    ) -> Result<(Changes, Option<String>)> {
        self.require_commit_of(run).await?;
        // A mirror has the whole history of each commit, so one that it still lacks is no ancestor. Without its base,
        // all of that history counts as the change.
        if let Some(base) = accepted.filter(|base| base.repo_id == run.repo_id) {
            self.obtain_commit(&run.repo_id, &base.commit_id).await?;
        }
        let base_variables_version =
            accepted.and_then(|run| run.inputs.as_ref()).map_or(0, |inputs| inputs.variables_version);
        let commit = run.commit_id.clone();
        let (base, applied) = (accepted.map(|run| run.commit_id.clone()), last_apply.map(|run| run.commit_id.clone()));
        let (commits, rewritten) = self
            .with_mirror(&run.repo_id, move |mirror: &Mirror| {
                let rewritten = match applied {
                    Some(applied) if !mirror.descends_from(&commit, &applied)? => Some(applied),
                    _ => None,
                };
                let mut commits = mirror.commits_since(&commit, base.as_deref())?;
                if commits.is_empty() && base.as_ref() != Some(&commit) {
                    // The branch was moved back. Whoever pushed this commit made the change.
                    commits.push(mirror.commit(&commit)?);
                }
                Ok((commits, rewritten))
            })
            .await?;
        let commits = self.commits_concerning(run, accepted, commits).await?;
        Ok((Changes { base_variables_version, ..summarize(commits) }, rewritten))
    }
}

/// Failing instead would leave no run that could ever become the new base.
fn unless_lost<T>(stored: Result<T, StoreError>) -> Result<Option<T>> {
    match stored {
        Err(StoreError::MissingBlob(_) | StoreError::Damaged(_)) => Ok(None),
        stored => Ok(Some(stored?)),
    }
}

/// Committers and co-authors count as writers too, since an amend or a squash keeps another's name as the author.
fn summarize(commits: Vec<git::Commit>) -> Changes {
    let mut changes = Changes::default();
    for commit in commits {
        for email in [&commit.author_email, &commit.committer_email].into_iter().chain(&commit.co_author_emails) {
            changes.writers.entry(fold_email(email)).or_insert_with(|| commit.id.clone());
        }
        if changes.commits.len() < COMMITS_KEPT {
            let git::Commit { id, subject, author_name, author_email, at, .. } = commit;
            changes.commits.push(Commit { id, subject, author_name, author: author_email, at });
        }
    }
    changes
}
