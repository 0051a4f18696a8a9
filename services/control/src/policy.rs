//! Policy: what counts as stateful, what is exempt, and how many sign.

mod change;

use std::collections::BTreeSet;

use interlock_protocol::api::{LevelPolicy, WorkspacePolicy};
use interlock_rules::access::Permission;
use interlock_rules::policy::{self, EffectivePolicy, Level, Levels, Policy, PolicyError};
use interlock_store::{Db, OrgId, PolicyRow, Workspace};

use crate::{Actor, Control, Error, Result};

/// What an organization and its labels set.
pub(crate) struct Policies(Vec<PolicyRow>);

/// What a workspace's policy tells its reviews.
pub(crate) struct ReviewPatterns {
    pub stateful: Vec<String>,
    pub exemptions: Vec<String>,
}

impl Control {
    /// The organization's, then that of each label that is carried or has one.
    pub async fn policies(&self, actor: &Actor) -> Result<Vec<LevelPolicy>> {
        let db = self.store.read();
        let policies = Policies::load(&db, &actor.org.id).await?;
        let mut workspaces = db.workspaces(&actor.org.id).await?;
        workspaces.retain(|workspace| actor.sees(&workspace.id));
        workspaces.sort_by(|one, other| one.name.cmp(&other.name));

        let mut levels = BTreeSet::from([Level::Organization]);
        levels.extend(workspaces.iter().flat_map(|workspace| workspace.labels.iter().cloned()).map(Level::Label));
        if actor.require(Permission::Read).is_ok() {
            levels.extend(policies.0.iter().map(|row| row.level.0.clone()));
        }
        let view = |level: Level| LevelPolicy {
            policy: policies.at(&level),
            workspaces: reached(&level, &workspaces).map(|workspace| workspace.name.clone()).collect(),
            may_change: actor.require(Permission::Administer).is_ok(),
            level,
        };
        Ok(levels.into_iter().map(view).collect())
    }

    pub async fn workspace_policy(&self, actor: &Actor, name: &str) -> Result<WorkspacePolicy> {
        let db = self.store.read();
        let workspace = actor.workspace(&db, name, Permission::Read).await?;
        Ok(WorkspacePolicy {
            effective: Policies::load(&db, &actor.org.id).await?.effective(&workspace),
            may_change: actor.standing(Some(&workspace.id)).allows(Permission::Administer),
            workspace: workspace.name,
            labels: Vec::from_iter(workspace.labels.0),
            own: workspace.policy.0,
        })
    }
}

impl Policies {
    pub async fn load(db: &Db<'_>, org: &OrgId) -> Result<Policies> {
        Ok(Policies(db.policies(org).await?))
    }

    pub fn at(&self, level: &Level) -> Policy {
        self.row(level).map(|row| row.policy.0.clone()).unwrap_or_default()
    }

    pub fn exempts(&self, label: &str) -> bool {
        !self.at(&Level::Label(label.to_owned())).exemptions.is_empty()
    }

    pub fn levels(&self, workspace: &Workspace) -> Levels {
        let shared = std::iter::once(Level::Organization).chain(workspace.labels.iter().cloned().map(Level::Label));
        let own = (Level::Workspace(workspace.name.clone()), workspace.policy.0.clone());
        shared.map(|level| (level.clone(), self.at(&level))).chain([own]).collect()
    }

    pub fn effective(&self, workspace: &Workspace) -> EffectivePolicy {
        EffectivePolicy::of(&self.levels(workspace))
    }

    fn row(&self, level: &Level) -> Option<&PolicyRow> {
        self.0.iter().find(|row| *row.level == *level)
    }
}

pub(crate) async fn review_patterns(db: &Db<'_>, workspace: &Workspace) -> Result<ReviewPatterns> {
    let effective = Policies::load(db, &workspace.org_id).await?.effective(workspace);
    Ok(ReviewPatterns {
        stateful: policy::texts(&effective.stateful),
        exemptions: policy::texts(&effective.exemptions),
    })
}

pub(crate) fn reached<'a>(level: &'a Level, workspaces: &'a [Workspace]) -> impl Iterator<Item = &'a Workspace> {
    workspaces.iter().filter(move |workspace| match level {
        Level::Organization => true,
        Level::Label(label) => workspace.labels.contains(label),
        Level::Workspace(name) => workspace.name == *name,
    })
}

/// Tells the second person which exemptions a lifted ban lets through, given each workspace's policy before and after.
pub(crate) fn unbanned(changes: impl IntoIterator<Item = (EffectivePolicy, EffectivePolicy)>) -> Option<String> {
    let mut patterns = Vec::new();
    for (before, after) in changes {
        patterns.extend(before.forbidden_exemptions.into_iter().filter(|pattern| after.exemptions.contains(pattern)));
    }
    let quoted: Vec<String> = policy::texts(&patterns).iter().map(|pattern| format!("`{pattern}`")).collect();
    (!quoted.is_empty()).then(|| format!("These exemptions come into force: {}.", quoted.join(", ")))
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Error {
        Error::Invalid(error.to_string())
    }
}
