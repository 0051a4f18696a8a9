//! Groups at a provider put people in teams, and teams give roles. `W` is whatever names a workspace.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::access::Role;
use crate::requests::is_promotion;

/// Roles in the whole organization and in single workspaces.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roles<W: Ord> {
    pub role: Option<Role>,
    pub workspaces: BTreeMap<W, Role>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Team<W: Ord> {
    pub name: String,
    /// Compared exactly, since a provider may let anyone make a group whose name differs only in case.
    pub groups: BTreeSet<String>,
    pub roles: Roles<W>,
}

impl<W: Ord> Default for Roles<W> {
    fn default() -> Self {
        Roles { role: None, workspaces: BTreeMap::new() }
    }
}

impl<W: Ord + Clone> Roles<W> {
    /// The role given in exactly this scope.
    pub fn at(&self, workspace: Option<&W>) -> Option<Role> {
        workspace.map_or(self.role, |workspace| self.workspaces.get(workspace).copied())
    }

    pub fn set(&mut self, workspace: Option<&W>, role: Option<Role>) {
        match (workspace, role) {
            (None, role) => self.role = role,
            (Some(workspace), Some(role)) => drop(self.workspaces.insert(workspace.clone(), role)),
            (Some(workspace), None) => drop(self.workspaces.remove(workspace)),
        }
    }

    /// The higher of the two, in each scope.
    pub fn with(mut self, other: &Roles<W>) -> Roles<W> {
        other.scopes().for_each(|scope| self.set(scope, self.at(scope).max(other.at(scope))));
        self
    }

    pub fn scopes(&self) -> impl Iterator<Item = Option<&W>> {
        [None].into_iter().chain(self.workspaces.keys().map(Some))
    }

    pub fn highest(&self) -> Option<Role> {
        self.scopes().filter_map(|scope| self.at(scope)).max()
    }

    /// Whether these allow anything that `other` does not.
    pub fn exceed(&self, other: &Roles<W>) -> bool {
        self.scopes().any(|scope| self.at(scope) > other.held(scope))
    }

    fn held(&self, workspace: Option<&W>) -> Option<Role> {
        self.role.max(self.at(workspace))
    }
}

impl<W: Ord + Clone> Team<W> {
    pub fn admits(&self, groups: &[String]) -> bool {
        groups.iter().any(|group| self.groups.contains(group))
    }

    /// Whether someone could approve or administer through this team where, through `before`, they could not.
    pub fn promotes(&self, before: Option<&Team<W>>) -> bool {
        let covering = before.filter(|before| self.groups.is_subset(&before.groups));
        let rises = |scope| is_promotion(covering.and_then(|before| before.roles.held(scope)), self.roles.at(scope));
        self.roles.scopes().any(rises)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::Role::*;

    fn team(groups: &str, role: Option<Role>, prod: Option<Role>) -> Team<&'static str> {
        let roles = Roles { role, workspaces: prod.map(|role| ("prod", role)).into_iter().collect() };
        Team { name: String::new(), groups: groups.split(' ').map(str::to_owned).collect(), roles }
    }

    #[test]
    fn a_new_group_or_a_higher_role_promotes() {
        let before = team("sre dba", Some(Viewer), Some(Approver));
        assert!(before.promotes(None) && !team("all", Some(Operator), None).promotes(None));
        assert!(team("sre all", Some(Viewer), Some(Approver)).promotes(Some(&before)));
        assert!(team("sre", Some(Approver), None).promotes(Some(&before)));
        assert!(team("sre", None, Some(Admin)).promotes(Some(&before)));
        assert!(!team("sre", Some(Operator), Some(Approver)).promotes(Some(&before)));
    }

    #[test]
    fn the_higher_role_counts_in_each_scope() {
        let [own, given] = [team("", Some(Operator), None).roles, team("", Some(Viewer), Some(Approver)).roles];
        assert_eq!(own.clone().with(&given), team("", Some(Operator), Some(Approver)).roles);
        assert!(given.exceed(&own) && !given.exceed(&team("", Some(Admin), None).roles));
    }

    #[test]
    fn groups_match_exactly() {
        assert!(team("sre", None, None).admits(&["x".into(), "sre".into()]));
        assert!(!team("sre", None, None).admits(&["SRE".into(), "sre:all".into()]));
    }
}
