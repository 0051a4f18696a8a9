//! Switching a workspace's previews off and on.

use interlock_protocol::api::previews::PreviewSetting;
use interlock_rules::access::Permission;
use interlock_store::Workspace;
use interlock_store::previews::PreviewsOff;
use serde_json::json;

use super::desk::Wish;
use crate::work::{Event, Work};
use crate::{Actor, Control, Result};

impl Control {
    pub async fn preview_setting(&self, actor: &Actor, workspace: &str) -> Result<PreviewSetting> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        Ok(PreviewSetting { enabled: db.preview_switch(&workspace.id).await?.is_none() })
    }

    pub async fn preview_setting_set(
        &self,
        actor: &Actor,
        workspace: &str,
        setting: PreviewSetting,
    ) -> Result<PreviewSetting> {
        let mut work = self.work(actor).await?;
        let workspace = actor.workspace(&work, workspace, Permission::Administer).await?;
        work.switch_previews(&workspace, setting.enabled).await?;
        work.commit().await?;
        self.reconcile_for_caller(&workspace.repo_id, Wish::default()).await;
        Ok(setting)
    }
}

impl Work<'_> {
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
        }
        self.record(Event::new("workspace.previews_switched", json!({"enabled": enabled})).in_workspace(workspace))
            .await
    }
}
