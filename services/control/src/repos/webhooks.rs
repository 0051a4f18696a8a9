//! Webhooks. One is a hint to fetch: the branch's head is always read from the repository itself.

use std::collections::BTreeSet;
use std::time::Duration;

use interlock_connectors::git::is_commit_id;
use interlock_connectors::webhook::{self, Delivery, WebhookError};
use interlock_protocol::api::Done;
use interlock_rules::names::fold_email;
use interlock_store::{Push, Repo, RepoId};

use super::webhook_purpose;
use crate::{Control, Error, Result};

/// Forges give up on a delivery after ten seconds. A slower fetch goes on after the reply.
const REPLY_WITHIN: Duration = Duration::from_secs(5);
const MAX_COMMITS: usize = 2048;

impl Control {
    /// `header` looks a request's header up by its name in lower case.
    pub async fn webhook(&self, repo: &str, header: impl Fn(&str) -> Option<String>, body: &[u8]) -> Result<Done> {
        let repo = self.store.read().find(&RepoId::given(repo)).await?.ok_or_else(|| {
            Error::NotFound(
                "No repository has this webhook address. `interlock repo list` shows the right ones.".to_owned(),
            )
        })?;
        let secret: String =
            self.store.vault(&repo.org_id).await?.open_json(&webhook_purpose(&repo.id), &repo.webhook_secret)?;
        let push = match webhook::verify(header, body, &secret) {
            Ok(Delivery::Push(push)) => push,
            Ok(Delivery::Ignored | Delivery::PullRequest(_)) => {
                return Ok(Done { message: "Only pushes to branches start runs.".to_owned() });
            }
            Err(error @ WebhookError::Malformed(_)) => return Err(Error::Invalid(error.to_string())),
            Err(error) => return Err(Error::Unauthenticated(error.to_string())),
        };
        self.note_pusher(&repo, &push).await?;

        let workspaces = self.store.read().workspaces_of_repo(&repo.id).await?;
        if !workspaces.iter().any(|workspace| workspace.branch == push.branch) {
            return Ok(Done { message: "No workspace tracks this branch.".to_owned() });
        }
        let _ = tokio::time::timeout(REPLY_WITHIN, self.sync_soon(&repo.id)).await;
        Ok(Done { message: "Interlock reads the branch from the repository, and plans what is new.".to_owned() })
    }

    /// Pushes to any branch count, since a commit keeps its id when it is merged.
    async fn note_pusher(&self, repo: &Repo, push: &webhook::Push) -> Result<()> {
        let email = fold_email(push.pusher_email.as_deref().unwrap_or_default());
        let login = push.pusher_login.clone().unwrap_or_default();
        let commits = push.after.iter().chain(&push.commits).map(String::as_str).filter(|id| is_commit_id(id));
        let commits: BTreeSet<&str> = commits.take(MAX_COMMITS).collect();
        if commits.is_empty() || (email.is_empty() && login.is_empty()) {
            return Ok(());
        }
        let mut tx = self.store.begin().await?;
        let known = tx.pushes(&repo.id, commits.iter().copied()).await?;
        for commit in commits {
            let push = Push {
                repo_id: repo.id.clone(),
                commit_id: commit.to_owned(),
                email: email.clone(),
                login: login.clone(),
            };
            if !known.contains(&push) {
                tx.insert(&push).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}
