//! Runs that people start.

use interlock_protocol::api::{NewRun, RunDetail};
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_rules::run::{self, RunKind, RunOptions};
use interlock_store::{Run, Workspace};

use super::{RunOrder, revision};
use crate::repos::{Source, follows_same_source};
use crate::work::Work;
use crate::{Actor, Control, Error, Result};

const MAX_ADDRESSES: usize = 200;

impl Control {
    pub async fn run_start(&self, actor: &Actor, workspace: &str, new: NewRun) -> Result<RunDetail> {
        let (work, run) = self.begin_run(actor, workspace, new, format!("{} started it", actor.name())).await?;
        work.commit().await?;
        self.run(actor, run.id.as_str()).await
    }

    /// Leaves the commit to the caller, who may have a decision of their own to add.
    pub(crate) async fn begin_run(
        &self,
        actor: &Actor,
        workspace: &str,
        new: NewRun,
        trigger: String,
    ) -> Result<(Work<'_>, Run)> {
        let workspace = actor.workspace(&self.store.read(), workspace, Permission::Operate).await?;
        let (kind, options) = read_order(new)?;
        let asked_by = Vec::from_iter(run::is_asked_for(kind, &options).then(|| actor.responsible().to_owned()));
        self.start(actor, &workspace, RunOrder { kind, options, trigger, asked_by }).await
    }

    /// The same kind of run, of the branch's present head. For a drift check or a preview, another of those.
    pub async fn run_plan_again(&self, actor: &Actor, id: &str) -> Result<RunDetail> {
        let db = self.store.read();
        let (workspace, run) = actor.run(&db, id, Permission::Operate).await?;
        if *run.kind == RunKind::Drift && workspace.live_name.is_some() {
            return self.drift_check(actor, &workspace.name).await;
        }
        if *run.kind == RunKind::Preview {
            return self.preview_run_again(actor, &workspace, &run).await;
        }
        let is_newest = db.newest_run(&workspace.id).await?.is_some_and(|newest| newest.id == run.id);
        let mut asked_by = run.asked_by.0;
        if run::is_asked_for(*run.kind, &run.options) && !run::still_stands(*run.status, is_newest) {
            asked_by.retain(|person| person != actor.responsible());
            asked_by.push(actor.responsible().to_owned());
        }
        let trigger = format!("{} planned {} again", actor.name(), run.id);
        let order = RunOrder { kind: *run.kind, options: run.options.0, trigger, asked_by };
        let (work, run) = self.start(actor, &workspace, order).await?;
        work.commit().await?;
        self.run(actor, run.id.as_str()).await
    }

    async fn start(&self, actor: &Actor, workspace: &Workspace, order: RunOrder) -> Result<(Work<'_>, Run)> {
        self.sync(&workspace.repo_id).await?;
        let seen = self.store.read().get(&workspace.id).await?;
        let source = self.source_to_plan(&seen, order.kind).await?;

        let mut work = self.work(actor).await?;
        let workspace = work.get(&seen.id).await?;
        if workspace.head != seen.head || !follows_same_source(&workspace, &seen) {
            return Err(Error::Conflict(
                "The branch moved just now. Look at the new commit, then start the run again.".to_owned(),
            ));
        }
        work.require_unreserved(&workspace).await?;
        let run = work.queue_run(&workspace, order, revision(source.commit, source.root.err())).await?;
        Ok((work, run))
    }

    async fn source_to_plan(&self, workspace: &Workspace, kind: RunKind) -> Result<Source> {
        let Some(head) = &workspace.head else {
            let deleted = || format!("The workspace {} was deleted. Create it again to run anything.", workspace.name);
            return Err(Error::Repository(workspace.source_error.clone().unwrap_or_else(deleted)));
        };
        let source = self.source(workspace, head).await?;
        match workspace.accepted_run.as_ref().or(workspace.last_apply_run.as_ref()) {
            // A removed directory takes its provider settings with it, and a destroy needs them.
            Some(accepted) if source.root.is_err() && kind == RunKind::Destroy => {
                self.source(workspace, &self.store.read().get(accepted).await?.commit_id).await
            }
            _ => Ok(source),
        }
    }
}

fn read_order(new: NewRun) -> Result<(RunKind, RunOptions)> {
    let invalid = |message: &str| Err(Error::Invalid(message.to_owned()));
    let kind = match (new.destroy, new.refresh_only) {
        (true, true) => return invalid("A run cannot both destroy and only refresh. Choose one."),
        (true, false) => RunKind::Destroy,
        (false, true) => RunKind::Refresh,
        (false, false) => RunKind::Tracked,
    };
    if kind != RunKind::Tracked && !new.replace.is_empty() {
        return invalid("A destroy or refresh-only run replaces nothing. Leave out the addresses to replace.");
    }
    if new.replace.len() + new.target.len() > MAX_ADDRESSES {
        return invalid(&format!("A run names at most {MAX_ADDRESSES} addresses. Target a module instead."));
    }
    let checked = |addresses: Vec<String>| -> Result<Vec<String>> {
        addresses
            .iter()
            .map(|address| Ok(names::check_address(address.trim()).map(|()| address.trim().to_owned())?))
            .collect()
    };
    Ok((kind, RunOptions { replace: checked(new.replace)?, target: checked(new.target)? }))
}
