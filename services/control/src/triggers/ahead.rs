//! Reading a repository's configuration before its next push, which then costs only what it changed.

use interlock_store::{Repo, RepoId};

use super::{Follower, Watcher};
use crate::Control;

impl Control {
    /// The workspaces whose files this process has had no reason to read: all at its first fetch, and then new ones.
    pub(crate) fn unread(&self, repo: &Repo, followers: &[Follower]) -> Vec<Watcher> {
        let last_fetch = repo.fetch_started_at.filter(|at| *at > self.snapshots.since);
        let watchers = followers.iter().map(|follower| &follower.watcher);
        watchers.filter(|watcher| last_fetch.is_none_or(|at| watcher.workspace.created_at >= at)).cloned().collect()
    }

    /// Reads their files in the background, so that the next push need not.
    pub(crate) fn read_ahead(&self, repo: &RepoId, watchers: Vec<Watcher>) {
        if watchers.is_empty() {
            return;
        }
        let (control, repo) = (self.clone(), repo.clone());
        tokio::spawn(async move {
            // Opening the mirror of a repository that was removed meanwhile would bring its directory back.
            let _turn = control.fetches.turn(&repo).await;
            if !control.store.read().find(&repo).await.is_ok_and(|found| found.is_some()) {
                return;
            }
            let read = control.with_judge(&repo, move |judge| {
                for watcher in &watchers {
                    watcher.workspace.head.as_ref().map(|head| judge.inputs(watcher.root(), head)).transpose()?;
                }
                Ok(())
            });
            if let Err(error) = read.await {
                tracing::debug!(%repo, error = error.cause(), "cannot read a repository ahead of its next push");
            }
        });
    }
}
