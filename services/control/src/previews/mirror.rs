//! Heads and merge results in the server's copy of a repository.

use interlock_connectors::git::{Commit, Merge, Mirror};
use interlock_store::{Repo, Run};

use crate::{Control, Result};

impl Control {
    /// The merge and the head. None while the repository lacks the head.
    pub(super) async fn fetch_and_merge(
        &self,
        repo: &Repo,
        number: i64,
        base: &str,
        head: &str,
    ) -> Result<Option<(Merge, Commit)>> {
        let Some(project) = self.forge_project(&repo.id).await? else { return Ok(None) };
        let (remote, reference) = (self.remote(repo).await?, project.kind.head_ref(number.cast_unsigned()));
        let (base, head) = (base.to_owned(), head.to_owned());
        let merge = move |mirror: &Mirror| match mirror.fetch_pull(&remote, number, &reference, &head)? {
            true => Ok(Some((mirror.merge_pull(number, &base, &head)?, mirror.commit(&head)?))),
            false => Ok(None),
        };
        self.in_turn_with_mirror(repo, merge).await
    }

    /// No branch has a preview's commit, so a mirror that was made anew, as after a restore, lacks it. Merging the
    /// same two commits again gives the same one.
    pub(crate) async fn remake_merge_result(&self, run: &Run) -> Result<()> {
        let db = self.store.read();
        let Some(preview) = db.preview(&run.id).await? else { return Ok(()) };
        let commit = run.commit_id.clone();
        if self.with_mirror(&run.repo_id, move |mirror| Ok(mirror.commit(&commit).is_ok())).await? {
            return Ok(());
        }
        self.sync(&run.repo_id).await?;
        let (repo, pull) = (db.get(&run.repo_id).await?, db.get(&preview.pull_id).await?);
        self.fetch_and_merge(&repo, pull.number, &preview.base_commit, &preview.head_commit).await.map(drop)
    }

    /// Writing to a mirror takes the turn of a fetch.
    pub(super) async fn in_turn_with_mirror<T: Send + 'static>(
        &self,
        repo: &Repo,
        work: impl FnOnce(&Mirror) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.fetches.turn(&repo.id).await;
        // Opening the mirror of a repository that was removed would make it anew.
        self.store.read().get(&repo.id).await?;
        self.with_mirror(&repo.id, move |mirror| {
            let _turn = turn;
            work(mirror)
        })
        .await
    }
}
