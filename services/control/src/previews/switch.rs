//! Switching a workspace's previews off and on.

use interlock_protocol::api::Changed;
use interlock_protocol::api::previews::PreviewSetting;
use interlock_rules::access::Permission;
use interlock_store::previews::PreviewsOff;
use interlock_store::{Change, Workspace};
use serde_json::json;

use super::desk::Wish;
use crate::requests::{Proposal, done};
use crate::work::{Event, Work};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn preview_setting(&self, actor: &Actor, workspace: &str) -> Result<PreviewSetting> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        Ok(PreviewSetting { enabled: db.preview_switch(&workspace.id).await?.is_none() })
    }

    pub async fn preview_setting_set(&self, actor: &Actor, workspace: &str, to: PreviewSetting) -> Result<Changed> {
        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Administer).await?;
        let changed = work.ask_for_previews(actor, &workspace, to.enabled, None).await?;
        work.commit().await?;
        self.reconcile_for_caller(&workspace.repo_id, Wish::default()).await;
        Ok(changed)
    }
}

impl Work<'_> {
    /// Switching them on takes two people, since it opens the workspace to code that nobody has merged.
    pub(crate) async fn ask_for_previews(
        &mut self,
        actor: &Actor,
        workspace: &Workspace,
        enabled: bool,
        reason: Option<String>,
    ) -> Result<Changed> {
        let summary = format!("Switch previews {} in {}", if enabled { "on" } else { "off" }, workspace.name);
        if !enabled || self.preview_switch(&workspace.id).await?.is_none() {
            return self.switch_previews(workspace, enabled).await.map(|()| done(summary));
        }
        let risk = "Whoever can push a branch can then run code that reads its state and the credentials of its plans.";
        let proposal = Proposal {
            workspace: Some(workspace.id.clone()),
            summary,
            details: vec![risk.to_owned()],
            reason,
            ..Proposal::of(Change::SwitchPreviewsOn)
        };
        self.change(actor, proposal, true).await
    }

    pub(crate) async fn switch_previews(&mut self, workspace: &Workspace, enabled: bool) -> Result<()> {
        let off = PreviewsOff { workspace_id: workspace.id.clone(), org_id: workspace.org_id.clone() };
        match (self.preview_switch(&workspace.id).await?, enabled) {
            (None, false) => self.insert(&off).await?,
            (Some(off), true) => self.delete(&off).await?,
            _ => return Ok(()),
        }
        for row in self.open_pulls_in(&workspace.id).await? {
            self.drop_preview(&row, "The workspace has switched previews off.").await?;
            let pull = self.get(&row.pull_id).await?;
            self.examine_again(pull).await?;
            // A fetch brings the next look at pull requests.
            self.sync_after_commit(&workspace.repo_id);
        }
        self.record(Event::new("workspace.previews_switched", json!({"enabled": enabled})).in_workspace(workspace))
            .await
    }
}
