//! What helps people decide on runs: the inbox, comments, comparisons, progress, and deciding many things in one act.
//!
//! Every signature and approval that is given here passes through the same checks as a single one, in `runs`.

mod comments;
mod commits;
mod comparison;
mod difference;
mod grouping;
mod inbox;
mod progress;
mod sameness;
mod signatures;
mod statuses;
mod surprises;
#[cfg(test)]
mod tests;

use interlock_protocol::api::approvals::Risk;
use interlock_review::Review;
use interlock_store::{BlobKind, Db, Json, Run, RunRisk};

pub(crate) use progress::Bookmarks;
pub(crate) use surprises::Surprises;

use crate::work::Work;
use crate::{Control, Result};

impl Control {
    /// `None` until the run is planned.
    async fn stored_review(&self, db: &Db<'_>, run: &Run) -> Result<Option<Review>> {
        let Some(plan) = db.plan(&run.id).await? else { return Ok(None) };
        Ok(Some(self.store.vault(&run.org_id).await?.get_json(BlobKind::Review, &plan.review).await?))
    }
}

impl Work<'_> {
    pub(crate) async fn note_risk(&mut self, run: &Run, review: &Review) -> Result<()> {
        let (run_id, workspace_id) = (run.id.clone(), run.workspace_id.clone());
        Ok(self.insert(&RunRisk { run_id, workspace_id, number: run.number, risk: Json(Risk::of(review)) }).await?)
    }
}
