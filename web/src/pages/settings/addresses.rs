//! The addresses of the settings pages.

use std::borrow::Borrow;

use interlock_protocol::api::Level;

use super::shell::{Area, Tab};
use crate::links;

impl links::Org {
    pub fn area(&self, area: impl Borrow<Area>) -> String {
        match area.borrow() {
            Area::Overview => self.settings(),
            area => format!("{}/{area}", self.settings()),
        }
    }

    pub fn tab(&self, workspace: &str, tab: Tab) -> String {
        match tab {
            Tab::Runs => self.workspace(workspace),
            tab => format!("{}/{tab}", self.workspace(workspace)),
        }
    }

    pub fn repo(&self, name: &str) -> String {
        format!("{}/{name}", self.area(Area::Repositories))
    }

    /// It is not below the list, where it would hide a repository named `new`.
    pub fn new_repo(&self) -> String {
        format!("{}/new-repository", self.settings())
    }

    pub fn person(&self, name: &str) -> String {
        format!("{}/{name}", self.area(Area::People))
    }

    /// Where a level's own policy is set.
    pub fn policy(&self, level: &Level) -> String {
        match level {
            Level::Organization => self.area(Area::Policy),
            Level::Label(label) => links::with_query(&self.area(Area::Policy), &[("label", label)]),
            Level::Workspace(name) => self.tab(name, Tab::Policy),
        }
    }

    /// The workspaces that carry a label.
    pub fn carrying(&self, label: &str) -> String {
        links::with_query(&self.workspaces(), &[("label", label)])
    }

    pub fn new_workspace(&self) -> String {
        format!("{}/new", self.area(Area::Workspaces))
    }
}
