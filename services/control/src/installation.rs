//! What the installation's administrators manage.

mod addresses;
mod role;

pub use role::Admin;

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {}

impl crate::Control {
    /// Runs until it is dropped.
    pub(crate) async fn tend_installation(&self) {}
}

pub(crate) async fn outdated(
    _db: &interlock_store::Db<'_>,
    _request: &interlock_store::Request,
    change: &interlock_store::installation::InstallationChange,
) -> crate::Result<Option<&'static str>> {
    match *change {}
}

impl crate::work::Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_installation_change(
        &mut self,
        change: &interlock_store::installation::InstallationChange,
        _request: Option<&interlock_store::Request>,
    ) -> crate::Result<()> {
        match *change {}
    }
}
