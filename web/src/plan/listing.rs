//! The lists of a run's page, and their pages.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_review::{Action, Line};

use super::{Entry, View};
use crate::ui::{self, Badged};

const ORDER: [Kind; 15] = [
    Kind::Blocking,
    Kind::Stateful,
    Kind::Guards,
    Kind::Reverted,
    Kind::Findings,
    Kind::Others,
    Kind::Routine(Action::Unknown),
    Kind::Routine(Action::Delete),
    Kind::Routine(Action::Replace),
    Kind::Routine(Action::Forget),
    Kind::Routine(Action::Update),
    Kind::Routine(Action::Create),
    Kind::Routine(Action::Import),
    Kind::Routine(Action::Move),
    Kind::RecordedGuards,
];
const TYPES_NAMED: usize = 6;
/// Up to this many grave lines are unfolded from the start.
const UNFOLDED: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Blocking,
    Stateful,
    Guards,
    Reverted,
    Findings,
    /// The other lines that need a signature.
    Others,
    Routine(Action),
    RecordedGuards,
}

pub struct Listing<'a> {
    pub kind: Kind,
    /// Those of the page in view.
    pub entries: Vec<Entry<'a>>,
    pub window: Window,
    /// The most frequent types of object in the whole list, with their numbers.
    pub types: Vec<(&'a str, usize)>,
    /// The reader asked for something in it.
    pub is_sought: bool,
}

/// The part of a list that is in view. It renders as the links to the others.
#[derive(Template)]
#[template(path = "ui/window.html")]
pub struct Window {
    pub total: usize,
    start: usize,
    end: usize,
    previous: Option<String>,
    next: Option<String>,
}

impl HtmlSafe for Window {}

impl Window {
    /// A page past the end is the last one, since a list can shrink under its reader.
    pub fn cut<T>(rows: &mut Vec<T>, size: usize, page: usize, address: impl Fn(usize) -> String) -> Window {
        let total = rows.len();
        let page = page.clamp(1, total.div_ceil(size).max(1));
        let start = (page - 1) * size;
        let end = total.min(start.saturating_add(size));
        rows.truncate(end);
        rows.drain(..start);
        let (previous, next) = ((page > 1).then(|| address(page - 1)), (end < total).then(|| address(page + 1)));
        Window { total, start, end, previous, next }
    }

    /// Of one of the lists of a run's page.
    pub fn of<T>(rows: &mut Vec<T>, size: usize, list: &str, focus: Option<usize>, view: &View) -> Window {
        let size = if view.shows_all { usize::MAX } else { size };
        let page = focus.map_or(if view.list == list { view.page } else { 1 }, |position| position / size + 1);
        Window::cut(rows, size, page, |page| view.turned_to(list, page))
    }

    pub fn is_partial(&self) -> bool {
        self.end - self.start < self.total
    }
}

pub fn sort_into_lists<'a>(entries: Vec<Entry<'a>>, view: &View) -> Vec<Listing<'a>> {
    let mut lists: [Vec<Entry>; ORDER.len()] = Default::default();
    for entry in entries {
        let kind = entry.kind();
        lists[ORDER.iter().position(|other| *other == kind).expect("every kind has its place")].push(entry);
    }
    let filled = ORDER.into_iter().zip(lists).filter(|(_, entries)| !entries.is_empty());
    filled.map(|(kind, entries)| Listing::new(kind, entries, view)).collect()
}

impl<'a> Listing<'a> {
    fn new(kind: Kind, mut entries: Vec<Entry<'a>>, view: &View) -> Listing<'a> {
        entries.sort_by_cached_key(|entry| (!entry.subject.needs_sign_off(), entry.subject.line().map(in_order)));
        let (key, focus) = (kind.key(), entries.iter().position(|entry| entry.is_focus));
        let types = frequent_types(&entries);
        let window = Window::of(&mut entries, kind.page_size(), &key, focus, view);
        Listing { kind, entries, window, types, is_sought: focus.is_some() || view.list == key || view.is_filtered() }
    }

    pub fn unfolds(&self, entry: &Entry) -> bool {
        let is_grave = matches!(self.kind, Kind::Stateful | Kind::Reverted) && self.window.total <= UNFOLDED;
        is_grave || entry.is_focus || entry.subject.line().is_none()
    }

    /// Such as `aws_instance, aws_subnet and more`.
    pub fn types_in_brief(&self) -> String {
        let names: Vec<&str> = self.types.iter().take(2).map(|(name, _)| *name).collect();
        names.join(", ") + if self.types.len() > 2 { " and more" } else { "" }
    }
}

/// Puts `node[2]` before `node[10]`.
fn in_order(line: &Line) -> Vec<(usize, &[u8])> {
    let parts = line.address.as_bytes().chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
    parts.map(|part| (if part[0].is_ascii_digit() { part.len() } else { 0 }, part)).collect()
}

fn frequent_types<'a>(entries: &[Entry<'a>]) -> Vec<(&'a str, usize)> {
    let mut numbers = BTreeMap::new();
    for line in entries.iter().filter_map(|entry| entry.subject.line()) {
        *numbers.entry(&*line.resource_type).or_default() += 1;
    }
    let mut types: Vec<(&str, usize)> = numbers.into_iter().collect();
    types.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    types.truncate(TYPES_NAMED);
    types
}

impl Kind {
    /// The id of its element, and its name in an address.
    pub fn key(self) -> String {
        match self {
            Kind::Blocking => "blocking",
            Kind::Stateful => "stateful",
            Kind::Guards => "guards",
            Kind::Reverted => "reverted",
            Kind::Findings => "findings",
            Kind::Others => "others",
            Kind::RecordedGuards => "recorded-guards",
            Kind::Routine(action) => return format!("routine-{action}"),
        }
        .to_owned()
    }

    pub fn title(self) -> &'static str {
        match self {
            Kind::Blocking => "What blocks it",
            Kind::Stateful => "Data at stake",
            Kind::Guards => "Weakened guards",
            Kind::Reverted => "Reverted drift",
            Kind::Findings => "Findings",
            Kind::Others => "Other lines to sign",
            Kind::RecordedGuards => "Other changes to guards",
            Kind::Routine(action) => action.badge().label,
        }
    }

    pub fn icon(self) -> &'static str {
        match self {
            Kind::Blocking => "stop",
            Kind::Stateful => "data",
            Kind::Guards => "unlock",
            Kind::Reverted => "undo",
            Kind::Findings => "info",
            Kind::Others => "pen",
            Kind::RecordedGuards => "lock",
            Kind::Routine(action) => action.badge().icon,
        }
    }

    pub fn is_routine(self) -> bool {
        matches!(self, Kind::Routine(_) | Kind::RecordedGuards)
    }

    fn page_size(self) -> usize {
        match self {
            Kind::Others | Kind::Routine(Action::Update | Action::Create) => 50,
            _ => 20,
        }
    }
}
