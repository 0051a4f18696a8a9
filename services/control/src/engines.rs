//! Which engine a job runs, and where its providers and modules come from.

impl crate::work::Work<'_> {
    pub(crate) async fn toolchain(
        &self,
        _assignment: &crate::jobs::Assignment,
    ) -> crate::Result<interlock_protocol::runner::Toolchain> {
        Ok(Default::default())
    }
}
