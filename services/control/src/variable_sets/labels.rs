//! What follows when a set comes to a workspace or leaves it.

use std::collections::BTreeSet;

use interlock_protocol::api::variable_sets::VariableSources;
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_store::Workspace;
use interlock_store::variable::Owner;
use interlock_store::variable_sets::{LabelMove, VariableSet};
use serde_json::json;

use super::Sets;
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shift {
    Joined,
    Left,
    Reranked,
}

impl Control {
    /// Lets a label that the workspace's own admin gave it select sets.
    pub async fn label_admit(&self, actor: &Actor, name: &str, label: &str) -> Result<VariableSources> {
        let mut work = self.work(actor).await?;
        let mut workspace = actor.workspace(&work, name, Permission::Read).await?;
        actor.require(Permission::Administer)?;
        let label = names::label(label)?;
        let waiting = work.label_move(&workspace.id, &label).await?;
        let Some(waiting) = waiting.filter(|row| row.self_given && workspace.labels.contains(&label)) else {
            return Err(Error::Conflict(format!(
                "In {name}, no label {label} waits to be admitted. `interlock var explain {name}` names those that do."
            )));
        };
        let before = Sets::load(&work, &actor.org.id).await?;
        let details = json!({"label": label, "given_by": waiting.moved_by});
        work.update(&LabelMove { self_given: false, ..waiting.clone() }).await?;
        work.record(Event::new("variable.label_admitted", details).in_workspace(&workspace)).await?;
        let after = Sets::load(&work, &actor.org.id).await?;
        let joined: Vec<_> =
            after.reaching(&workspace).into_iter().filter(|set| !before.reaches(set, &workspace)).collect();
        for set in joined {
            work.shift(&mut workspace, set, Shift::Joined, &[actor.responsible(), &waiting.moved_by]).await?;
        }
        work.save_variables_version(&workspace).await?;
        work.commit().await?;
        self.variable_sources(actor, name).await
    }
}

impl Work<'_> {
    /// Call when a change of labels is asked for. It may wait for a request, and by then its maker is not at hand.
    pub(crate) async fn note_label_moves(
        &mut self,
        actor: &Actor,
        before: &Workspace,
        after: &Workspace,
        withheld: &BTreeSet<String>,
    ) -> Result<()> {
        for label in before.labels.symmetric_difference(&after.labels) {
            let earlier = self.label_move(&before.id, label).await?;
            let self_given = match after.labels.contains(label) {
                true => !actor.allows(Permission::Administer) || withheld.contains(label),
                false => earlier.as_ref().is_some_and(|row| row.self_given),
            };
            let (workspace_id, org_id) = (before.id.clone(), before.org_id.clone());
            let moved_by = actor.responsible().to_owned();
            let row = LabelMove { workspace_id, label: label.clone(), org_id, moved_by, self_given };
            match earlier {
                Some(_) => self.update(&row).await?,
                None => self.insert(&row).await?,
            }
        }
        Ok(())
    }

    /// Call when a change of labels is made, before `after` is saved.
    pub(crate) async fn follow_labels(&mut self, before: &Workspace, after: &mut Workspace) -> Result<()> {
        let sets = Sets::load(self, &before.org_id).await?;
        let moved: Vec<String> = before.labels.symmetric_difference(&after.labels).cloned().collect();
        for set in &sets.all {
            let Some(shift) = Shift::between(sets.reaches(set, before), sets.reaches(set, after)) else { continue };
            let mut movers = Vec::new();
            for label in moved.iter().filter(|label| set.labels.contains(*label)) {
                movers.extend(self.label_move(&before.id, label).await?.map(|row| row.moved_by));
            }
            self.shift(after, set, shift, &movers.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    /// Call when a set's settings change, or with `None` before it is deleted.
    pub(super) async fn follow_set(
        &mut self,
        actor: &Actor,
        before: &VariableSet,
        after: Option<&VariableSet>,
    ) -> Result<()> {
        let sets = Sets::load(self, &before.org_id).await?;
        let is_reranked = after.is_some_and(|after| after.priority != before.priority);
        for mut workspace in self.workspaces(&before.org_id).await? {
            let (was, is) = (sets.reaches(before, &workspace), after.is_some_and(|set| sets.reaches(set, &workspace)));
            if let Some(shift) = Shift::between(was, is).or((is && is_reranked).then_some(Shift::Reranked)) {
                self.shift(&mut workspace, before, shift, &[actor.responsible()]).await?;
                self.save_variables_version(&workspace).await?;
            }
        }
        Ok(())
    }

    /// The caller saves the workspace. A set that is empty changes no plan.
    async fn shift(&mut self, workspace: &mut Workspace, set: &VariableSet, shift: Shift, by: &[&str]) -> Result<()> {
        let variables = self.variables_and_retired(Owner::Set(&set.id)).await?;
        if shift == Shift::Left {
            self.keep_masking(&workspace.id, &variables).await?;
        }
        for person in by.iter().filter(|_| variables.iter().any(|variable| !variable.retired)) {
            self.count_variable_change(person, workspace, &format!("set {}", set.name)).await?;
        }
        let kind = match shift {
            Shift::Joined => "variable.set_joined",
            Shift::Left => "variable.set_left",
            Shift::Reranked => "variable.set_reranked",
        };
        self.record(Event::new(kind, json!({"set": set.name})).in_workspace(workspace)).await
    }
}

impl Shift {
    fn between(reached: bool, reaches: bool) -> Option<Shift> {
        (reached != reaches).then_some(if reaches { Shift::Joined } else { Shift::Left })
    }
}
