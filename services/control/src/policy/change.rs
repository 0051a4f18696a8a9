//! Changing the policy of the organization or of a label.

use interlock_protocol::api::{Changed, WorkspaceChange};
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_rules::policy::{self, EffectivePolicy, Level, Policy, PolicyChange};
use interlock_store::{Change, Json, PolicyId, PolicyRow, Request, Workspace};
use serde_json::json;

use super::{Policies, reached, unbanned};
use crate::requests::{Proposal, differences, done};
use crate::work::{Event, Work};
use crate::{Actor, Control, Result};

impl Control {
    /// A change that weakens a gate becomes a request.
    pub async fn policy_set(&self, actor: &Actor, level: Level, change: PolicyChange) -> Result<Changed> {
        if let Level::Workspace(name) = &level {
            let change = WorkspaceChange { policy: Some(change), ..WorkspaceChange::default() };
            return self.workspace_update(actor, name, change).await;
        }
        actor.require(Permission::Administer)?;
        let level = match level {
            Level::Label(label) => Level::Label(names::label(&label)?),
            other => other,
        };
        let mut work = self.work(actor).await?;
        let policies = Policies::load(&work, &actor.org.id).await?;
        let from = policies.at(&level);
        let to = from.changed(&change)?;
        if from == to {
            return Ok(done(format!("Leave the policy of {level} as it is")));
        }
        let workspaces = work.workspaces(&actor.org.id).await?;
        let reaches: Vec<&Workspace> = reached(&level, &workspaces).collect();
        let weakenings = policy::weakenings(&vec![(level.clone(), from.clone())], &vec![(level.clone(), to.clone())]);
        let takes_two = !weakenings.is_empty();

        let mut details: Vec<String> = weakenings.into_iter().map(|weakening| weakening.words).collect();
        details.extend(policies.unbanned_by(&level, &to, &reaches));
        details.push(describe_reach(&level, &reaches));
        let summary = format!(
            "In the policy of {level}, change {}",
            differences::words(&differences::of_policy(&level, &from, &to))
        );
        let reaches = reaches.iter().map(|workspace| workspace.id.clone()).collect();
        let proposal = Proposal { summary, details, ..Proposal::of(Change::SetPolicy { level, from, to, reaches }) };
        let reply = work.change(actor, proposal, takes_two).await?;
        work.commit().await?;
        Ok(reply)
    }
}

impl Work<'_> {
    pub(crate) async fn set_policy(&mut self, level: &Level, to: &Policy, request: Option<&Request>) -> Result<()> {
        let policies = Policies::load(self, &self.org.id).await?;
        if let Some(row) = policies.row(level) {
            self.delete(row).await?;
        }
        if *to != Policy::default() {
            let (id, org_id) = (PolicyId::generate(), self.org.id.clone());
            self.insert(&PolicyRow { id, org_id, level: Json(level.clone()), policy: Json(to.clone()) }).await?;
        }
        let workspaces = self.workspaces(&self.org.id).await?;
        let is_affected = |workspace: &&Workspace| {
            let (before, after) = policies.effects(workspace, level, to);
            !before.acts_like(&after)
        };
        let affected: Vec<&Workspace> = reached(level, &workspaces).filter(is_affected).collect();
        let details = json!({
            "level": level, "before": policies.at(level), "after": to, "workspaces": affected.len(),
            "request": request.map(|request| &request.id),
        });
        self.record(Event::new("policy.set", details)).await?;
        for workspace in affected {
            // The version is in each plan's manifest, so the apply gate sees the change too.
            let workspace = Workspace { settings_version: workspace.settings_version + 1, ..workspace.clone() };
            self.update(&workspace).await?;
            self.retire_stale_plan(&workspace).await?;
        }
        Ok(())
    }
}

impl Policies {
    /// Tells which exemptions come into force in these workspaces once `level` sets `to`.
    pub fn unbanned_by(&self, level: &Level, to: &Policy, workspaces: &[&Workspace]) -> Option<String> {
        unbanned(workspaces.iter().map(|workspace| self.effects(workspace, level, to)))
    }

    /// A workspace's effective policy now, and once `level` sets `to`.
    fn effects(&self, workspace: &Workspace, level: &Level, to: &Policy) -> (EffectivePolicy, EffectivePolicy) {
        let mut levels = self.levels(workspace);
        let before = EffectivePolicy::of(&levels);
        levels.iter_mut().filter(|(at, _)| at == level).for_each(|(_, policy)| policy.clone_from(to));
        (before, EffectivePolicy::of(&levels))
    }
}

fn describe_reach(level: &Level, reaches: &[&Workspace]) -> String {
    let names: Vec<&str> = reaches.iter().map(|workspace| workspace.name.as_str()).collect();
    match level {
        Level::Organization => "It holds in every workspace, those that are created later included.".to_owned(),
        _ if names.is_empty() => "No workspace carries the label yet.".to_owned(),
        _ => format!("Workspaces that carry the label ({}): {}", names.len(), differences::some_of(&names)),
    }
}
