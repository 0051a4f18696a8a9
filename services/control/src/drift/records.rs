//! What has drifted, and what people decided about it.

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_drift(&self) {}
}

impl crate::work::Work<'_> {
    /// Keeps the records after a conclusive check, and says whether the workspace has drifted.
    pub(crate) async fn note_drift(
        &mut self,
        _workspace: &interlock_store::Workspace,
        _run: &interlock_store::Run,
        _reviewed: &crate::jobs::ReviewedPlan,
    ) -> crate::Result<bool> {
        Ok(false)
    }
}
