//! Compares a run's plan with the preview that people read before they merged.

use interlock_protocol::api::merges::AgainstPreview;
use interlock_review::Review;
use interlock_store::merges::LinkedPull;
use interlock_store::previews::Preview;
use interlock_store::{BlobKind, Db, Plan, Run, StoreError};

use crate::approvals::Surprises;
use crate::{Control, Result, blocking};

impl Control {
    /// Of several pull requests it takes the newest preview, whose base holds most of the others.
    pub(super) async fn against_preview(
        &self,
        db: &Db<'_>,
        run: &Run,
        pulls: &[LinkedPull],
    ) -> Result<Option<AgainstPreview>> {
        let mut previews = Vec::new();
        for pull in pulls.iter().filter(|pull| pull.is_reported && run.digest.is_some()) {
            previews.extend(last_planned(db, run, pull).await?.map(|(preview, plan)| (pull, preview, plan)));
        }
        let Some((pull, preview, plan)) = previews.into_iter().max_by_key(|(_, preview, _)| preview.created_at) else {
            return Ok(None);
        };
        let (vault, own) = (self.store.vault(&run.org_id).await?, db.plan_of(&run.id).await?);
        let mut reviews = Vec::<Review>::new();
        for digest in [&plan.review, &own.review] {
            match vault.get_json(BlobKind::Review, digest).await {
                // The comparison is a help, and its loss must not keep anyone from the run.
                Err(StoreError::MissingBlob(_) | StoreError::Damaged(_)) => return Ok(None),
                review => reviews.push(review?),
            }
        }
        let found = blocking(move || Ok(Surprises::between(&reviews[0], &reviews[1]))).await?;
        Ok(Some(AgainstPreview {
            pull_request: pull.facts.number,
            preview: preview.run_id.to_string(),
            is_of_earlier_push: preview.head_commit != pull.facts.head_commit,
            summary: found.summary(),
            surprises: found.count,
            differences: found.differences,
            identical: found.identical,
        }))
    }
}

async fn last_planned(db: &Db<'_>, run: &Run, pull: &LinkedPull) -> Result<Option<(Preview, Plan)>> {
    let Some(previewed) = db.pull(&run.repo_id, pull.facts.number).await? else { return Ok(None) };
    for preview in db.previews_of(&previewed.id, &run.workspace_id).await? {
        if let Some(plan) = db.plan(&preview.run_id).await? {
            return Ok(Some((preview, plan)));
        }
    }
    Ok(None)
}
