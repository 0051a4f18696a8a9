//! Workspaces that come after others: reading and setting the order. What it means for a run is in `waiting`.

mod laggards;
mod waiting;

use std::collections::{BTreeSet, HashMap};

use interlock_protocol::api::order::{SetOrder, WorkspaceOrder};
use interlock_rules::access::Permission;
use interlock_rules::order::{self, Order};
use interlock_store::order::Step;
use interlock_store::{Db, OrgId, Workspace};
use serde_json::json;
pub(crate) use waiting::{awaited, awaited_by, comes_after, explain, holds_back, run_ordering};

use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result};

impl Control {
    pub async fn order(&self, actor: &Actor, workspace: &str) -> Result<WorkspaceOrder> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, workspace, Permission::Read).await?;
        let order = by_name(&db, &actor.org.id).await?;
        let after = order.get(&workspace.name).cloned().unwrap_or_default();
        let indirect = order::earlier(&order, &workspace.name).into_iter().filter(|name| !after.contains(*name));
        let mut steps = db.order_steps(&actor.org.id).await?;
        steps.retain(|step| step.after_id == workspace.id && actor.sees(&step.workspace_id));
        Ok(WorkspaceOrder {
            after_indirectly: indirect.cloned().collect(),
            after: Vec::from_iter(after),
            before: Vec::from_iter(steps.into_iter().map(|step| step.workspace).collect::<BTreeSet<_>>()),
            may_change: actor.standing(Some(&workspace.id)).allows(Permission::Administer),
            workspace: workspace.name,
        })
    }

    /// An admin adds only workspaces that they see, and may keep or drop any.
    pub async fn order_set(&self, actor: &Actor, workspace: &str, set: SetOrder) -> Result<WorkspaceOrder> {
        let mut work = self.work(actor).await?;
        let name = actor.workspace(&work, workspace, Permission::Administer).await?.name;
        let before = by_name(&work, &actor.org.id).await?.remove(&name).unwrap_or_default();
        let after: BTreeSet<String> = set.after.iter().map(|name| name.trim().to_owned()).collect();
        for added in after.difference(&before) {
            actor.workspace(&work, added, Permission::Read).await.map_err(|error| match error {
                Error::NotFound(message) => Error::Invalid(message),
                other => other,
            })?;
        }
        work.set_order(&Order::from([(name, after)])).await?;
        work.commit().await?;
        self.order(actor, workspace).await
    }
}

impl Work<'_> {
    /// Replaces the list of each named workspace. The result is judged as a whole, so one call can turn a step round.
    pub(crate) async fn set_order(&mut self, changes: &Order) -> Result<()> {
        let org = self.org.id.clone();
        let (workspaces, before) = (self.workspaces(&org).await?, by_name(self, &org).await?);
        let by_name: HashMap<&String, &Workspace> = workspaces.iter().map(|one| (&one.name, one)).collect();
        let named = |name: &String| {
            by_name.get(name).copied().ok_or_else(|| Error::no_such("workspace", name, "workspace list"))
        };
        let mut whole = before.clone();
        whole.extend(changes.clone());
        order::check(&whole, changes.keys()).map_err(|cycle| Error::Conflict(cycle.to_string()))?;

        for (name, after) in changes {
            let (workspace, before) = (named(name)?, before.get(name).cloned().unwrap_or_default());
            if before == *after {
                continue;
            }
            for other in before.symmetric_difference(after) {
                let after_id = named(other)?.id.clone();
                let step = Step { workspace_id: workspace.id.clone(), after_id, org_id: org.clone() };
                if after.contains(other) { self.insert(&step).await? } else { self.delete(&step).await? }
            }
            let details = json!({"before": before, "after": after});
            self.record(Event::new("workspace.order_set", details).in_workspace(workspace)).await?;
            self.signal_progress();
        }
        Ok(())
    }
}

/// A workspace that comes after none has no entry.
pub(crate) async fn by_name(db: &Db<'_>, org: &OrgId) -> Result<Order> {
    let mut order = Order::new();
    for step in db.order_steps(org).await? {
        order.entry(step.workspace).or_default().insert(step.after);
    }
    Ok(order)
}
