//! Rebuilding a lost state with `import` blocks, and checking the plan that they make.

use interlock_protocol::api::StateSource;
use interlock_protocol::api::history::{CheckQuery, CheckedRebuild, RebuildQuery, StateRebuild};
use interlock_review::inventory::{check, rebuild};
use interlock_review::{Plan, Review};
use interlock_rules::access::Permission;
use interlock_rules::run::RunKind;
use interlock_store::{Db, Run, State, Workspace};

use super::version;
use crate::state::named;
use crate::{Actor, Control, Error, Result, blocking};

impl Control {
    pub async fn state_rebuild(&self, actor: &Actor, workspace: &str, query: &RebuildQuery) -> Result<StateRebuild> {
        let db = self.store.read();
        let workspace = actor.state_owner(&db, workspace, query.version.as_deref(), Permission::Read).await?;
        let (state, bytes) = self.last_known(&db, &workspace, query.version.as_deref()).await?;
        let lessons = self.lessons_on(&db, &workspace, None, &[&state]).await?;
        let rebuild = blocking(move || Ok(rebuild(&bytes, &lessons.secrecy, lessons.config.as_ref())?)).await?;
        Ok(StateRebuild { version: version(&db, &workspace, &state).await?, rebuild })
    }

    pub async fn state_rebuild_check(&self, actor: &Actor, name: &str, query: &CheckQuery) -> Result<CheckedRebuild> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, name, Permission::Read).await?;
        let run = match &query.run {
            Some(id) => Some(actor.run(&db, id, Permission::Read).await?.1),
            None => db.newest_run(&workspace.id).await?,
        };
        let run = run.filter(|run| run.workspace_id == workspace.id).ok_or_else(|| {
            Error::NotFound(format!("{name} has no such run. `interlock run list {name}` shows those there are."))
        })?;
        let review = self.run(actor, run.id.as_str()).await?.review;
        require_whole_plan(&run, name, review.as_ref())?;
        let findings = review.map(|review| review.findings).unwrap_or_default();
        let contents = self.planned(&run).await?.ok_or_else(|| {
            Error::Conflict(format!(
                "{id} has no plan to check: it is {}. See `interlock run wait {id}`, or plan again with \
                 `interlock run start {name}`.",
                *run.status,
                id = run.id
            ))
        })?;
        let (state, bytes) = self.last_known(&db, &workspace, query.version.as_deref()).await?;
        let secrecy = self.lessons_on(&db, &workspace, Some(&run.id), &[&state]).await?.secrecy;
        let check =
            blocking(move || Ok(check(&bytes, &Plan::parse(&contents.plan_json).map_err(Error::internal)?, &secrecy)?));
        Ok(CheckedRebuild {
            check: check.await?,
            version: version(&db, &workspace, &state).await?,
            run: run.id.to_string(),
            blocked_by: findings.into_iter().filter(|finding| finding.blocks).map(|finding| finding.message).collect(),
        })
    }

    /// The version asked for, or the newest that has objects and can be read. A state that was just accepted as found
    /// is what the loss left, so it is passed over until a run has been accepted on it.
    async fn last_known(&self, db: &Db<'_>, workspace: &Workspace, asked: Option<&str>) -> Result<(State, Vec<u8>)> {
        if let Some(id) = asked {
            let state = named(db, workspace, id).await?;
            return self.state_bytes(workspace, &state).await.map(|bytes| (state, bytes));
        }
        let accepted = db.get_optional(workspace.accepted_run.as_ref()).await?.and_then(|run| run.inputs);
        let is_settled = accepted.is_some_and(|inputs| inputs.state_version == workspace.state_id.as_str());
        let is_remnant =
            |state: &State| state.id == workspace.state_id && *state.source == StateSource::Accepted && !is_settled;
        let mut before = None;
        while let Some(state) = db.last_version_with_objects(&workspace.id, before).await? {
            before = Some(state.number);
            if !is_remnant(&state) {
                match self.state_bytes(workspace, &state).await {
                    Err(Error::Conflict(_)) => {}
                    bytes => return Ok((state, bytes?)),
                }
            }
        }
        Err(Error::Conflict(format!(
            "No earlier state of {name} that can be read has objects, so there is nothing to rebuild from. \
             `interlock state versions {name}` lists the versions.",
            name = workspace.name
        )))
    }
}

/// What a plan leaves out would count as missing, and what it never reached would pass.
fn require_whole_plan(run: &Run, workspace: &str, review: Option<&Review>) -> Result<()> {
    let id = &run.id;
    if matches!(*run.kind, RunKind::Destroy | RunKind::Refresh) || !run.options.target.is_empty() {
        return Err(Error::Conflict(format!(
            "{id} is a destroy, a refresh or a targeted run. Make a whole plan with `interlock run start {workspace}`."
        )));
    }
    review.and_then(Review::failure).map_or(Ok(()), |finding| {
        Err(Error::Conflict(format!("The plan of {id} failed, so it rebuilds nothing. {}", finding.message)))
    })
}
