//! Drift checks, their outcomes and their schedules.

#[derive(Debug, Clone, Default)]
pub struct Settings {}

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn schedule_checks(&self) {}
}
