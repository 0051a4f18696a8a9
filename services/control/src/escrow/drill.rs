//! The server's part of a drill: it says what the copy should hold, hands it over still encrypted, and keeps the result.

use interlock_protocol::api::escrow::{self as api, DrillReport, EscrowCopy, EscrowFile, EscrowFileQuery};
use interlock_rules::access::Permission;
use interlock_rules::escrow::{DrillStep, drill_failure};
use interlock_store::escrow::{CopyFile, CopyFiles, Drill, StateCopy};
use interlock_store::{Db, Json, StateId, Word, Workspace, random_hex};
use serde_json::json;

use super::description::commit_of;
use super::required;
use crate::work::Event;
use crate::{Actor, Control, Error, Result};

impl Control {
    pub async fn escrow_copy(&self, actor: &Actor, workspace: &str) -> Result<EscrowCopy> {
        let db = self.store.read();
        let workspace = drilled(&db, actor, workspace).await?;
        let place = required(&db, &actor.org.id).await?.setting.0.place;
        let (state, (_, files)) =
            (db.get(&workspace.state_id).await?, copy_of(&db, &workspace, &workspace.state_id).await?);
        let view = |file: CopyFile| EscrowFile { address: place.address_of(&file.name), sha256: file.plain_sha256 };
        Ok(EscrowCopy {
            version: state.id.to_string(),
            serial: state.serial.cast_unsigned(),
            lineage: state.lineage,
            objects: state.resources.cast_unsigned(),
            commit: commit_of(&db, &workspace, workspace.accepted_run.as_ref()).await?,
            state: view(files.state),
            description: view(files.description),
        })
    }

    /// Reads from the place itself. The read is audited before anything is returned.
    pub async fn escrow_file(&self, actor: &Actor, workspace: &str, query: &EscrowFileQuery) -> Result<Vec<u8>> {
        let db = self.store.read();
        let workspace = drilled(&db, actor, workspace).await?;
        let escrow = required(&db, &actor.org.id).await?;
        let (copy, files) = copy_of(&db, &workspace, &StateId::given(&query.version)).await?;
        let file = if query.description { &files.description } else { &files.state };
        let address = escrow.setting.place.address_of(&file.name);
        let shelf = self.open_shelf(&actor.org.id, &escrow.setting).await?;
        let bytes = self.read_back(&escrow, &shelf, &copy, file).await?.ok_or_else(|| {
            Error::Conflict(format!(
                "{address} is missing or altered. Find out who else writes there. The workspace's states are being \
                 copied again."
            ))
        })?;
        let mut work = self.work(actor).await?;
        let details = json!({"version": copy.state_id, "file": address});
        work.record(Event::new("escrow.read", details).in_workspace(&workspace)).await?;
        work.commit().await.map(|()| bytes)
    }

    pub async fn drill_record(&self, actor: &Actor, workspace: &str, report: DrillReport) -> Result<api::Drill> {
        let mut work = self.work(actor).await?;
        let workspace = drilled(&work, actor, workspace).await?;
        let escrow = required(&work, &actor.org.id).await?;
        let state =
            work.find(&StateId::given(&report.version)).await?.filter(|state| state.workspace_id == workspace.id);
        let list = format!("state versions {}", workspace.name);
        let state = state.ok_or_else(|| Error::no_such("state version", &report.version, &list))?;
        let stopped_at = match report.stopped_step {
            None => {
                let (_, files) = copy_of(&work, &workspace, &state.id).await?;
                (report.sha256 != Some(files.state.plain_sha256)).then_some(DrillStep::Compare)
            }
            step => step,
        };
        let failed_at = drill_failure(stopped_at, report.plan.map(|plan| plan.add.saturating_add(plan.destroy)));
        let drill = Drill {
            id: format!("drill-{}", random_hex::<8>()),
            org_id: actor.org.id.clone(),
            workspace_id: workspace.id.clone(),
            state_id: state.id,
            series: escrow.setting.series.clone(),
            failed_at: failed_at.map(Word),
            plan: report.plan.map(Json),
            person: actor.name().to_owned(),
            created_at: work.now,
        };
        work.insert(&drill).await?;
        let details = json!({
            "version": drill.state_id, "serial": state.serial, "passed": failed_at.is_none(), "failed_step": failed_at,
            "plan": report.plan, "place": escrow.setting.place.to_string(),
        });
        work.record(Event::new("state.drilled", details).in_workspace(&workspace)).await?;
        work.commit().await.map(|()| view(&workspace, &drill))
    }
}

pub(super) fn view(workspace: &Workspace, drill: &Drill) -> api::Drill {
    api::Drill {
        workspace: workspace.name.clone(),
        version: drill.state_id.to_string(),
        passed: drill.failed_at.is_none(),
        failed_step: drill.failed_at.map(|step| step.0),
        plan: drill.plan.as_ref().map(|plan| plan.0),
        by: drill.person.clone(),
        at: drill.created_at,
    }
}

async fn drilled(db: &Db<'_>, actor: &Actor, name: &str) -> Result<Workspace> {
    let workspace = actor.workspace(db, name, Permission::ReadRawState).await?;
    if !actor.requester().is_person {
        let message = "A drill shows that a person can recover the state. Run it with your own token.";
        return Err(Error::Forbidden(message.to_owned()));
    }
    Ok(workspace)
}

async fn copy_of(db: &Db<'_>, workspace: &Workspace, state: &StateId) -> Result<(StateCopy, CopyFiles)> {
    let copy = db.state_copy(state).await?.filter(|copy| copy.workspace_id == workspace.id);
    let found = copy.and_then(|mut copy| copy.files.take().map(|files| (copy, files.0)));
    found.ok_or_else(|| {
        Error::Conflict(format!(
            "That state of {} has no copy in escrow. A workspace gets its first with its first apply or push; \
             `interlock escrow show` says how far behind the copying is.",
            workspace.name
        ))
    })
}
