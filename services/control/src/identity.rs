//! The tokens with which jobs prove who they are to a cloud.

#[derive(Debug, Clone, Default)]
pub struct Settings {}

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {}

impl crate::work::Work<'_> {
    pub(crate) async fn job_identity(
        &self,
        _assignment: &crate::jobs::Assignment,
    ) -> crate::Result<Option<interlock_protocol::runner::Identity>> {
        Ok(None)
    }
}
