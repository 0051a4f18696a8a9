//! Finds the preview that a run's plan is compared with.

use interlock_protocol::api::merges::AgainstPreview;
use interlock_store::merges::LinkedPull;
use interlock_store::{Db, Run};

use crate::{Control, Result};

impl Control {
    /// No pull request has a preview yet.
    pub(super) async fn against_preview(
        &self,
        _: &Db<'_>,
        _: &Run,
        _: &[LinkedPull],
    ) -> Result<Option<AgainstPreview>> {
        Ok(None)
    }
}
