//! The two layouts: the organization's settings with their menu, and a workspace with its tabs.

use std::fmt::Display;

use actix_web::http::Method;
use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::{Role, Workspace};
use interlock_rules::access::{Permission, Standing};
use strum::IntoEnumIterator;

use super::flags::in_page_words;
use super::form::Form;
use super::notice::Notice;
use crate::frame::{Forms, Frame, Section};
use crate::reply::{self, Failure, Reply};
use crate::visit::{Member, Visit};
use crate::{links, ui};

/// It displays as its part of the address.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Area {
    Overview,
    Repositories,
    Credentials,
    Workspaces,
    VariableSets,
    People,
    SignIn,
    Tokens,
    Notifications,
    Policy,
    Freezes,
    BreakGlass,
}

/// It displays as its part of the address.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Tab {
    Runs,
    Variables,
    Identity,
    State,
    Policy,
    Pools,
    Order,
    Settings,
}

/// What the content of every such page needs.
pub struct Shell<'a> {
    visit: &'a Visit<Member>,
    forms: Forms,
    pub links: links::Org,
    pub notice: Notice,
}

#[derive(Template)]
#[template(path = "settings/layout.html")]
struct SettingsLayout<'a> {
    frame: Frame,
    forms: &'a Forms,
    notice: &'a Notice,
    areas: Vec<Area>,
    current: Area,
    title: &'a str,
    content: String,
}

#[derive(Template)]
#[template(path = "workspace/layout.html")]
struct WorkspaceLayout<'a> {
    frame: Frame,
    forms: &'a Forms,
    notice: &'a Notice,
    workspace: &'a Workspace,
    current: Tab,
    content: String,
}

impl<'a> Shell<'a> {
    pub async fn new(visit: &'a Visit<Member>, refusal: Option<Error>) -> Shell<'a> {
        let forms = Forms::new(visit, refusal.map(in_page_words));
        Shell { visit, forms, links: visit.links(), notice: Notice::load(visit).await }
    }

    pub fn form(&self, id: impl Display) -> Form<'_> {
        Form::new(&self.forms, id)
    }

    pub fn org(&self) -> &str {
        self.visit.actor().org()
    }

    pub fn person(&self) -> &str {
        self.visit.actor().name()
    }

    /// In the whole organization.
    pub fn allows(&self, permission: Permission) -> bool {
        self.visit.actor().allows(permission)
    }

    pub fn administers(&self) -> bool {
        self.allows(Permission::Administer)
    }

    pub fn areas(&self) -> Vec<Area> {
        Area::iter().filter(|area| area.needs().is_none_or(|permission| self.allows(permission))).collect()
    }

    /// `address` is the page's own, whichever form led to it.
    pub async fn in_settings(&self, current: Area, title: &str, address: String, content: &impl Template) -> Reply {
        let layout = SettingsLayout {
            frame: self.frame(Section::Settings, address).await?,
            forms: &self.forms,
            notice: &self.notice,
            areas: self.areas(),
            current,
            title,
            content: content.render().map_err(Failure::internal)?,
        };
        reply::page(self.forms.status(), &layout)
    }

    /// The page at which an area begins.
    pub async fn as_area(&self, area: Area, content: &impl Template) -> Reply {
        self.in_settings(area, area.title(), self.links.area(area), content).await
    }

    pub async fn in_workspace(&self, workspace: &Workspace, current: Tab, content: &impl Template) -> Reply {
        let layout = WorkspaceLayout {
            frame: self.frame(Section::Workspaces, self.links.tab(&workspace.name, current)).await?,
            forms: &self.forms,
            notice: &self.notice,
            workspace,
            current,
            content: content.render().map_err(Failure::internal)?,
        };
        reply::page(self.forms.status(), &layout)
    }

    async fn frame(&self, section: Section, address: String) -> Result<Frame, Failure> {
        let frame = Frame::load(self.visit, section).await?;
        Ok(if self.visit.request.method() == Method::GET { frame } else { Frame { address, ..frame } })
    }
}

impl Area {
    pub fn title(self) -> &'static str {
        match self {
            Area::Overview => "Overview",
            Area::Repositories => "Repositories",
            Area::Workspaces => "Workspaces",
            Area::People => "People",
            Area::Tokens => "Service tokens",
            Area::Credentials => "Module credentials",
            Area::VariableSets => "Variable sets",
            Area::SignIn => "Sign-in",
            Area::Notifications => "Notifications",
            Area::Policy => "Policy",
            Area::Freezes => "Freezes",
            Area::BreakGlass => "Break-glass",
        }
    }

    pub fn icon(self) -> &'static str {
        match self {
            Area::Overview => "info",
            Area::Repositories => "commit",
            Area::Workspaces | Area::VariableSets => "data",
            Area::People => "person",
            Area::Tokens | Area::Credentials => "lock",
            Area::SignIn => "unlock",
            Area::Notifications => "comment",
            Area::Policy => "pen",
            Area::Freezes => "stop",
            Area::BreakGlass => "alert",
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Area::Overview => "",
            Area::Repositories => "Where the configuration comes from. Interlock reads them, and never pushes.",
            Area::Workspaces => "Each is one directory of a repository, on one branch, with its own state.",
            Area::People => "Who may look, start runs, sign and administer.",
            Area::Tokens => "For scripts and CI. A token never signs, approves or confirms.",
            Area::Credentials => "For private registries and modules. Only init gets them.",
            Area::VariableSets => "Variables that the workspaces with a label share.",
            Area::SignIn => "Single sign-on, teams, and when people must sign in again.",
            Area::Notifications => "Tell Slack, Teams, mailboxes or your own service when something needs a person.",
            Area::Policy => "What loses data, what is routine, and how many people sign.",
            Area::Freezes => "Keep applies away from a workspace or a label for a time. Plans go on.",
            Area::BreakGlass => "In an emergency, its holder acts alone in one workspace for an hour.",
        }
    }

    fn needs(self) -> Option<Permission> {
        match self {
            Area::Overview | Area::Workspaces | Area::Freezes | Area::BreakGlass => None,
            Area::Repositories | Area::VariableSets | Area::People | Area::SignIn | Area::Policy => {
                Some(Permission::Read)
            }
            Area::Credentials | Area::Tokens | Area::Notifications => Some(Permission::Administer),
        }
    }
}

impl Visit<Member> {
    /// The workspace that the path names.
    pub async fn workspace(&self) -> Result<Workspace> {
        self.control.workspace(self.actor(), self.param("workspace")).await
    }

    pub fn tab(&self, tab: Tab) -> String {
        self.links().tab(self.param("workspace"), tab)
    }

    /// For a form that the page checks itself: someone who may not send it is told so, and not of a slip in it.
    pub async fn require_in_workspace(&self, permission: Permission) -> Result<()> {
        Ok(standing(self.workspace().await?.role).check(permission)?)
    }
}

pub fn standing(role: Role) -> Standing {
    Standing { role: Some(role), is_person: true, reads_raw_state: false }
}
