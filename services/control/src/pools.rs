//! Pools of runners, and whose turn it is.

#[derive(Debug, Clone, Default)]
pub struct Settings {}

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {}

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_pools(&self) {}
}

pub(crate) async fn outdated(
    _db: &interlock_store::Db<'_>,
    _request: &interlock_store::Request,
    change: &interlock_store::pools::PoolsChange,
) -> crate::Result<Option<&'static str>> {
    match *change {}
}

impl crate::work::Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_pools_change(
        &mut self,
        change: &interlock_store::pools::PoolsChange,
        _request: Option<&interlock_store::Request>,
    ) -> crate::Result<()> {
        match *change {}
    }
}
