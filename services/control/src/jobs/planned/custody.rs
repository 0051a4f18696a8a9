//! What a review is told of the state that its plan was made on.

use interlock_protocol::api::StateSource;
use interlock_review::{FormerObjects, History};
use interlock_store::{Db, Run, StateId};

use crate::external::{loss_view, readable};
use crate::jobs::Assignment;
use crate::{Control, Result};

impl Control {
    /// Fills in only what concerns the state.
    pub(super) async fn state_history(
        &self,
        db: &Db<'_>,
        assignment: &Assignment,
        accepted: Option<&Run>,
    ) -> Result<History> {
        let Assignment { run, workspace, .. } = assignment;
        let source = *db.get(&workspace.state_id).await?.source;
        let may_exist_elsewhere = source == StateSource::Push || (workspace.is_external() && !workspace.declared_new);
        let since = match accepted.and_then(|accepted| accepted.inputs.as_ref()) {
            Some(inputs) => db.get(&StateId::given(&inputs.state_version)).await?.number,
            None => 0,
        };
        let mut history = History {
            state_lost: loss_view(db, workspace).await?.map(|lost| lost.to_string()),
            state_never_written: source == StateSource::Initial && !workspace.declared_new && !workspace.is_external(),
            state_moved_in: may_exist_elsewhere && accepted.is_none() && workspace.last_apply_run.is_none(),
            proves_move: workspace.move_proven_by(&run.id).is_some(),
            ..History::default()
        };
        if let Some((change, before)) = db.first_outside_change(&workspace.id, since).await? {
            let former = readable(&self.store.vault(&run.org_id).await?, &before).await?;
            history.written_outside = (*change.source == StateSource::Outside).then(|| change.id.to_string());
            history.former_objects = Some(former.map_or(FormerObjects::Unknown, |file| {
                FormerObjects::At(file.objects.into_iter().map(|object| object.address).collect())
            }));
        }
        Ok(history)
    }
}
