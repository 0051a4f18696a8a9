//! Creating and showing workspaces.

mod holds;
mod settings;
mod variables;

use chrono::{TimeDelta, Utc};
pub(crate) use holds::{Obstacles, last_heartbeat, what_to_check};
use interlock_protocol::api::{self, NewWorkspace, StateMode, StateSource, WorkspaceChange};
use interlock_rules::access::{Permission, Role};
use interlock_rules::names;
use interlock_store::{Db, Json, RepoId, StateId, Word, Workspace, WorkspaceId};
use serde_json::json;

use crate::runs::RunOrder;
use crate::state::StoredState;
use crate::work::Event;
use crate::{Actor, Control, Error, Result, state};

impl Control {
    /// Checks the branch and the directory first, and queues a first run.
    pub async fn workspace_create(&self, actor: &Actor, new: NewWorkspace) -> Result<api::Workspace> {
        actor.require(Permission::Administer)?;
        names::check_name(&new.name)?;
        if new.state == Some(StateMode::External) {
            let message = "This version keeps state itself only. Give --state managed, then bring the present state with `interlock state push`.";
            return Err(Error::Invalid(message.to_owned()));
        }
        let db = self.store.read();
        require_free_name(&db, actor, &new.name).await?;
        let mut workspace =
            settings::changed(&db, &self.blank_workspace(actor, &new.name), &first_settings(&new)).await?;
        let (commit, root) = self.fetch_root(&mut workspace).await?;
        if let Some(backend) = root.backend().filter(|_| new.state.is_none()) {
            return Err(Error::Invalid(format!(
                "{} declares the backend {:?}, and Interlock would replace it with its own state. To agree, give --state managed. Then bring the present state with `interlock state push`, or add --new if nothing exists yet.",
                backend.file, backend.kind
            )));
        }
        let first_state = StoredState::empty(&self.store.vault(&actor.org.id).await?).await?;

        let mut work = self.work(actor).await?;
        require_free_name(&work, actor, &new.name).await?;
        if work.find(&workspace.repo_id).await?.is_none() {
            return Err(Error::no_such("repository", &new.repo, "repo list"));
        }
        let state = work.next_state(&workspace, first_state, StateSource::Initial).await?;
        (workspace.head, workspace.state_id) = (Some(commit.id.clone()), state.id.clone());
        work.insert(&workspace).await?;
        work.insert(&state).await?;
        let details = json!({"settings": settings::describe(&work, &workspace).await?});
        work.record(Event::new("workspace.created", details).in_workspace(&workspace)).await?;
        work.queue_run(&workspace, RunOrder::tracked("the workspace was created".to_owned()), commit.into()).await?;
        // A push since the fetch above was heard while no workspace tracked the branch.
        work.sync_after_commit(&workspace.repo_id);
        work.commit().await?;
        self.workspace(actor, &new.name).await
    }

    pub async fn workspaces(&self, actor: &Actor) -> Result<Vec<api::Workspace>> {
        let db = self.store.read();
        let mut views = Vec::new();
        for workspace in db.workspaces(&actor.org.id).await?.into_iter().filter(|workspace| actor.sees(&workspace.id)) {
            views.push(self.workspace_view(&db, actor, workspace).await?);
        }
        Ok(views)
    }

    pub async fn workspace(&self, actor: &Actor, name: &str) -> Result<api::Workspace> {
        let db = self.store.read();
        self.workspace_view(&db, actor, actor.workspace(&db, name, Permission::Read).await?).await
    }

    pub(crate) fn plan_ttl(&self, workspace: &Workspace) -> TimeDelta {
        let of_server = u32::try_from(self.settings.plan_ttl.as_secs()).unwrap_or(u32::MAX);
        TimeDelta::seconds(workspace.plan_ttl_seconds.unwrap_or(of_server.into()))
    }

    fn blank_workspace(&self, actor: &Actor, name: &str) -> Workspace {
        Workspace {
            id: WorkspaceId::generate(),
            org_id: actor.org.id.clone(),
            name: name.to_owned(),
            live_name: Some(name.to_owned()),
            repo_id: RepoId::given(""),
            branch: String::new(),
            directory: String::new(),
            engine: Word(self.settings.default_engine),
            declared_new: false,
            auto_apply: false,
            self_sign_off: false,
            stateful: Json::default(),
            plan_ttl_seconds: None,
            settings_version: 1,
            variables_version: 0,
            head: None,
            source_error: None,
            state_id: StateId::given(""),
            accepted_run: None,
            last_apply_run: None,
            guarded: Json::default(),
            fence: 0,
            created_at: Utc::now(),
        }
    }

    async fn workspace_view(&self, db: &Db<'_>, actor: &Actor, workspace: Workspace) -> Result<api::Workspace> {
        let repo = db.get(&workspace.repo_id).await?;
        let obstacles = Obstacles::load(db, &workspace).await?;
        let latest_run = match db.newest_run(&workspace.id).await? {
            Some(run) => Some(self.run_view(db, actor, &workspace, run).await?),
            None => None,
        };
        let newest_tracked = db.newest_tracked_run(&workspace.id).await?.map(|run| run.id);
        Ok(api::Workspace {
            repo: repo.name,
            engine: *workspace.engine,
            state: StateMode::Managed,
            new: workspace.declared_new,
            auto_apply: workspace.auto_apply,
            self_sign_off: workspace.self_sign_off,
            plan_ttl_seconds: u32::try_from(self.plan_ttl(&workspace).num_seconds()).unwrap_or(u32::MAX),
            held: obstacles.hold(&workspace),
            leased_to: obstacles.holder.map(|(run, _)| run.id.to_string()),
            candidates: obstacles.candidates.into_iter().map(state::candidate_view).collect(),
            behind: newest_tracked != workspace.accepted_run,
            resources: db.get(&workspace.state_id).await?.resources.cast_unsigned(),
            latest_run,
            state_url: format!(
                "{}/api/v1/orgs/{}/workspaces/{}/backend",
                self.public_url(),
                actor.org(),
                workspace.name
            ),
            role: actor.standing(Some(&workspace.id)).role.unwrap_or(Role::Viewer),
            source_error: repo.error.or(workspace.source_error),
            name: workspace.name,
            dir: workspace.directory,
            branch: workspace.branch,
            stateful: workspace.stateful.0,
            created_at: workspace.created_at,
        })
    }
}

fn first_settings(new: &NewWorkspace) -> WorkspaceChange {
    WorkspaceChange {
        repo: Some(new.repo.clone()),
        dir: new.dir.clone(),
        branch: new.branch.clone(),
        engine: new.engine,
        new: Some(new.new),
        auto_apply: Some(new.auto_apply),
        self_sign_off: Some(new.self_sign_off),
        stateful: Some(new.stateful.clone()),
        plan_ttl_seconds: new.plan_ttl_seconds,
    }
}

async fn require_free_name(db: &Db<'_>, actor: &Actor, name: &str) -> Result<()> {
    match db.workspace_named(&actor.org.id, name).await? {
        Some(_) => Err(Error::name_taken("workspace", name)),
        None => Ok(()),
    }
}
