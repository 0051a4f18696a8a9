//! Keeps a file that no person watched being synced from handing out credentials.
//!
//! A label brings variable sets. One that a service token gives selects policy and freezes at once, and no set until an
//! admin admits it, like one that a workspace's own admin gives.

use std::collections::BTreeSet;

use interlock_store::Workspace;
use interlock_store::variable_sets::{LabelMove, VariableSet};

use crate::Result;
use crate::work::Work;

/// Those of the labels that bring a set.
pub(super) fn selecting<'a>(sets: &[VariableSet], labels: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    labels.filter(|label| sets.iter().any(|set| !set.everywhere && set.labels.contains(*label))).cloned().collect()
}

pub(super) fn notes(workspace: &str, withheld: &BTreeSet<String>) -> Vec<String> {
    let note = |label| {
        format!(
            "A service token hands out no variable set. The label {label} brings none until an admin runs `interlock varset admit {workspace} {label}`."
        )
    };
    withheld.iter().map(note).collect()
}

impl Work<'_> {
    /// For a workspace that was just inserted.
    pub(super) async fn withhold(&mut self, workspace: &Workspace, labels: BTreeSet<String>, by: &str) -> Result<()> {
        for label in labels {
            let (workspace_id, org_id) = (workspace.id.clone(), workspace.org_id.clone());
            self.insert(&LabelMove { workspace_id, label, org_id, moved_by: by.to_owned(), self_given: true }).await?;
        }
        Ok(())
    }
}
