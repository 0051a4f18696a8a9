//! Variables that workspaces share.

pub(crate) async fn outdated(
    _db: &interlock_store::Db<'_>,
    _request: &interlock_store::Request,
    change: &interlock_store::variable_sets::VariableSetsChange,
) -> crate::Result<Option<&'static str>> {
    match *change {}
}

impl crate::work::Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_variable_sets_change(
        &mut self,
        change: &interlock_store::variable_sets::VariableSetsChange,
        _request: Option<&interlock_store::Request>,
    ) -> crate::Result<()> {
        match *change {}
    }
}

impl crate::work::Work<'_> {
    pub(crate) async fn var_files(&self, _assignment: &crate::jobs::Assignment) -> crate::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
