//! Fetching the submodules that a root reaches, and no others.

use std::collections::HashMap;

use interlock_config::inputs::{Inputs, Need, Root};
use interlock_connectors::git::{GitError, Mirror, Remote};
use interlock_store::{Run, Workspace};

use super::{Judge, Watcher};
use crate::{Control, Error, Result};

const MAX_SUBMODULES: usize = 100;

/// Asks for each submodule once. Its owner has the repository's turn to fetch.
pub(super) struct Fetcher<'a> {
    mirror: &'a Mirror,
    remote: &'a Remote,
    /// By commit and path.
    tried: HashMap<(String, String), Result<(), GitError>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(mirror: &'a Mirror, remote: &'a Remote) -> Fetcher<'a> {
        Fetcher { mirror, remote, tried: HashMap::new() }
    }

    /// The root's inputs, once the submodules that it needs at `least` are fetched. Each can lead to more. Only one
    /// that is certain to be needed is an error.
    pub fn complete(&mut self, judge: &mut Judge, root: Root, commit: &str, least: Need) -> Result<Inputs, GitError> {
        let mut fetches = 0;
        loop {
            let (inputs, before) = (judge.inputs(root, commit)?, fetches);
            for (path, need) in inputs.missing_submodules.iter().filter(|(_, need)| **need >= least) {
                let key = (commit.to_owned(), path.clone());
                if fetches == MAX_SUBMODULES && !self.tried.contains_key(&key) {
                    return Err(GitError::TreeTooLarge { limit: format!("{MAX_SUBMODULES} submodules") });
                }
                let outcome = self.tried.entry(key).or_insert_with(|| {
                    fetches += 1;
                    judge.read_again(commit);
                    self.mirror.fetch_submodule(self.remote, commit, path)
                });
                if *need == Need::Certain {
                    outcome.clone()?;
                }
            }
            if fetches == before {
                return Ok(inputs);
            }
        }
    }
}

impl Control {
    /// The run's commit as a tar archive, with its submodules at their pinned commits.
    pub(crate) async fn checkout(&self, run: Run) -> Result<Vec<u8>> {
        let Run { repo_id, directory, engine, commit_id, .. } = run;
        let workspace = self.store.read().get(&run.workspace_id).await?;
        let workspace = Workspace { repo_id, directory, engine, ..workspace };
        self.fetch_submodules(&workspace, &commit_id, Need::Possible).await?;
        self.with_mirror(&workspace.repo_id, move |mirror| Ok(mirror.archive(&commit_id)?)).await
    }

    pub(crate) async fn fetch_submodules(&self, workspace: &Workspace, commit: &str, least: Need) -> Result<()> {
        let (db, id) = (self.store.read(), &workspace.repo_id);
        let (watcher, commit) = (Watcher::of(&db, workspace.clone()).await?, commit.to_owned());
        let lacking = self.with_judge(id, move |judge| {
            // What is wrong with a commit that cannot be read is for its reader to say.
            let missing = judge.inputs(watcher.root(), &commit).unwrap_or_default().missing_submodules;
            let lacks_some = missing.values().any(|need| *need >= least);
            Ok(lacks_some.then_some((watcher, commit)))
        });
        let Some((watcher, commit)) = lacking.await? else { return Ok(()) };
        let remote = self.remote(&db.get(id).await?).await?;
        let (turn, trees) = (self.fetches.turn(id).await, self.trees(id));
        self.with_mirror(id, move |mirror| {
            let _turn = turn;
            let fetched = mirror.objects(|objects| {
                Fetcher::new(mirror, &remote).complete(&mut Judge::new(objects, &trees), watcher.root(), &commit, least)
            });
            fetched.map(drop).map_err(|error| match error {
                GitError::Submodule { .. } => Error::Conflict(error.to_string()),
                _ => error.into(),
            })
        })
        .await
    }
}
