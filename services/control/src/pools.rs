//! Pools of runners, whose turn it is, and what an organization may use.

mod dispatch;
mod presence;
mod quotas;

pub(crate) use dispatch::wait_for_runner;
pub(crate) use presence::Crew;
pub(crate) use quotas::Allowances;

#[derive(Debug, Clone, Default)]
pub struct Settings {}

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {
    pub kept_slots: dispatch::KeptSlots,
}

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_pools(&self) {}
}

pub(crate) async fn outdated(
    _db: &interlock_store::Db<'_>,
    _request: &interlock_store::Request,
    _change: &interlock_store::pools::PoolsChange,
) -> crate::Result<Option<&'static str>> {
    Ok(None)
}

impl crate::work::Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_pools_change(
        &mut self,
        _change: &interlock_store::pools::PoolsChange,
        _request: Option<&interlock_store::Request>,
    ) -> crate::Result<()> {
        Ok(())
    }
}
