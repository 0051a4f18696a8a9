//! The list of workspaces, with its search and its pages.

use std::collections::{BTreeSet, HashMap};

use askama::Template;
use interlock_protocol::api::approvals::WorkspaceStatus;
use interlock_protocol::api::drift::checks::{CheckOutcome, DriftStatus};
use interlock_rules::access::Permission;
use strum::VariantArray;

use crate::frame::{Forms, Frame, Section};
use crate::links;
use crate::plan::Window;
use crate::reply::{self, Failure, Reply};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

const ROWS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "workspaces.html")]
struct WorkspacesPage<'a> {
    frame: Frame,
    forms: Forms,
    workspaces: Vec<&'a WorkspaceStatus>,
    /// By workspace.
    drift: HashMap<String, DriftStatus>,
    window: Window,
    /// Before any filter.
    total: usize,
    labels: BTreeSet<&'a str>,
    search: &'a str,
    label: &'a str,
    show: Option<Trouble>,
    may_create: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Trouble {
    Held,
    Frozen,
    Behind,
    Drifted,
}

pub async fn list(visit: Visit<Member>) -> Reply {
    let mut all = visit.control.workspace_statuses(visit.actor()).await?;
    let drift = visit.control.drift_statuses(visit.actor()).await?;
    let drift: HashMap<_, _> = drift.into_iter().map(|status| (status.workspace.clone(), status)).collect();
    for workspace in &mut all {
        let Some(status) = drift.get(&workspace.name) else { continue };
        // A check knows more than the review of an earlier run.
        let is_outdated = status.checked_at > workspace.latest_run.as_ref().map(|run| run.updated_at);
        workspace.drifted = status.open.pressing().max(if is_outdated { 0 } else { workspace.drifted });
    }
    let [search, label, show_name] = ["q", "label", "show"].map(|name| visit.fields.text(name).trim());
    let unknown = |_| Failure::invalid("`show` in this address names no filter. Check the link.");
    let show: Option<Trouble> = visit.fields.optional("show").map(|name| name.parse().map_err(unknown)).transpose()?;
    let words: Vec<String> = search.split_whitespace().map(str::to_lowercase).collect();
    let admits = |one: &&WorkspaceStatus| {
        (label.is_empty() || one.labels.iter().any(|other| other == label))
            && show.is_none_or(|trouble| trouble.affects(one))
            && words.iter().all(|word| mentions(one, word))
    };
    let mut workspaces: Vec<_> = all.iter().filter(admits).collect();
    let window = Window::cut(&mut workspaces, ROWS_PER_PAGE, visit.fields.number("page")?.unwrap_or(1), |page| {
        let query = [("q", search), ("label", label), ("show", show_name), ("page", &page.to_string())];
        links::with_query(&visit.links().workspaces(), &query)
    });
    let page = WorkspacesPage {
        frame: Frame::load(&visit, Section::Workspaces).await?,
        forms: Forms::new(&visit, None),
        workspaces,
        drift,
        window,
        total: all.len(),
        labels: all.iter().flat_map(|one| &one.labels).map(String::as_str).collect(),
        search,
        label,
        show,
        may_create: visit.actor().allows(Permission::Administer),
    };
    reply::page(page.forms.status(), &page)
}

fn mentions(workspace: &WorkspaceStatus, word: &str) -> bool {
    let WorkspaceStatus { name, repo, dir, branch, labels, .. } = workspace;
    [name, repo, dir, branch].into_iter().chain(labels).any(|text| text.to_lowercase().contains(word))
}

impl WorkspacesPage<'_> {
    /// Whether its checks have stopped telling.
    fn blindness(&self, workspace: &WorkspaceStatus) -> Option<Badge> {
        let status = self.drift.get(&workspace.name)?;
        let failed = status.outcome.filter(|outcome| *outcome == CheckOutcome::CouldNotCheck);
        let overdue = Badge { label: "Check overdue", tone: Tone::Warning, icon: "clock" };
        failed.map(|outcome| outcome.badge()).or(status.overdue.then_some(overdue))
    }
}

impl Trouble {
    fn affects(self, workspace: &WorkspaceStatus) -> bool {
        match self {
            Trouble::Held => workspace.held.is_some(),
            Trouble::Frozen => workspace.frozen.is_some(),
            Trouble::Behind => workspace.is_left_behind(),
            Trouble::Drifted => workspace.drifted > 0,
        }
    }
}

impl Badged for Trouble {
    fn badge(&self) -> Badge {
        let (label, tone, icon) = match self {
            Trouble::Held => ("Held", Tone::Danger, "lock"),
            Trouble::Frozen => ("Frozen", Tone::Info, "snow"),
            Trouble::Behind => ("Behind", Tone::Neutral, "clock"),
            Trouble::Drifted => ("Drifted", Tone::Warning, "tilde"),
        };
        Badge { label, tone, icon }
    }
}
