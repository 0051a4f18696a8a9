//! What a change of a workspace's labels and own policy weakens. That depends on the labels' policies and freezes, so
//! it is judged again when its request is confirmed.

use chrono::Utc;
use interlock_protocol::api::WorkspaceChange;
use interlock_rules::names;
use interlock_rules::policy::{self, Level, PolicyChange};
use interlock_store::{Db, Json, Workspace};

use crate::freezes::when;
use crate::policy::{Policies, unbanned};
use crate::{Error, Result};

pub(crate) struct Loosening {
    /// By their names in the API.
    pub settings: Vec<&'static str>,
    /// For the second person.
    pub words: Vec<String>,
}

impl Loosening {
    pub async fn judge(db: &Db<'_>, before: &Workspace, change: &WorkspaceChange) -> Result<Loosening> {
        let after = relabelled(before, change)?;
        let policies = Policies::load(db, &before.org_id).await?;
        let mut found = Vec::new();
        for weakening in policy::weakenings(&policies.levels(before), &policies.levels(&after)) {
            found.push(match weakening.level {
                Level::Label(_) => ("labels", format!("In this workspace: {}", weakening.words)),
                _ => (weakening.setting, weakening.words),
            });
        }
        for freeze in db.standing_freezes(&before.org_id, Utc::now()).await? {
            if freeze.reaches(before) && !freeze.reaches(&after) {
                let (id, until) = (&freeze.id, when(freeze.until));
                found.push((
                    "labels",
                    format!("It leaves the freeze {id}, which lasts until {until}: {}", freeze.reason),
                ));
            }
        }
        let (settings, mut words): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        words.extend(unbanned([(policies.effective(before), policies.effective(&after))]));
        Ok(Loosening { settings, words })
    }
}

/// The workspace with the change's labels and policy.
pub(super) fn relabelled(workspace: &Workspace, change: &WorkspaceChange) -> Result<Workspace> {
    let own = change.policy.clone().unwrap_or_default();
    if change.stateful.is_some() && own.stateful.is_some() {
        return Err(Error::Invalid("stateful and policy.stateful are one setting. Give only one of them.".to_owned()));
    }
    let own = PolicyChange { stateful: own.stateful.or_else(|| change.stateful.clone()), ..own };
    let labels = change.labels.as_deref().map(names::labels).transpose()?;
    Ok(Workspace {
        policy: Json(workspace.policy.changed(&own)?),
        labels: labels.map_or_else(|| workspace.labels.clone(), Json),
        ..workspace.clone()
    })
}
