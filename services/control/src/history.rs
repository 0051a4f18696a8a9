//! A state's history, and the inventory of objects.

use interlock_protocol::api::history::StateVersion;
use interlock_rules::access::Permission;
use interlock_store::{State, StateStanding};

use crate::{Actor, Control, Result};

impl Control {
    pub async fn state_versions(&self, actor: &Actor, workspace: &str) -> Result<Vec<StateVersion>> {
        let db = self.store.read();
        let workspace = actor.state_owner(&db, workspace, None, Permission::Read).await?;
        let view = |state: State| StateVersion {
            current: state.id == workspace.state_id,
            id: state.id.to_string(),
            serial: state.serial.cast_unsigned(),
            lineage: state.lineage,
            resources: state.resources.cast_unsigned(),
            source: *state.source,
            run: state.run_id.map(|id| id.to_string()),
            created_by: state.created_by,
            created_at: state.created_at,
        };
        Ok(db.states(&workspace.id, StateStanding::Version).await?.into_iter().map(view).collect())
    }
}
