//! Single sign-on and second factors.

#[derive(Debug, Clone, Default)]
pub struct Settings {}

/// What this server keeps in memory.
#[derive(Default)]
pub(crate) struct Shared {}

pub(crate) async fn outdated(
    _db: &interlock_store::Db<'_>,
    _request: &interlock_store::Request,
    change: &interlock_store::sign_on::SignOnChange,
) -> crate::Result<Option<&'static str>> {
    match *change {}
}

impl crate::work::Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_sign_on_change(
        &mut self,
        change: &interlock_store::sign_on::SignOnChange,
        _request: Option<&interlock_store::Request>,
    ) -> crate::Result<()> {
        match *change {}
    }
}
