//! Arranges a run's review for its reader: the gravest first, and each part with its signatures and its outcome.

mod headline;
mod line;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use headline::Headline;
use interlock_protocol::api::{RunDetail, SignedItem};
use interlock_review::outcome::{LineOutcome, Progress};
use interlock_review::{Action, Finding, Override, OverrideKind, Review};
pub use line::Cell;
use line::LineView;

use crate::ui::{self, Prose};

const ACTION_ORDER: [Action; 8] = [
    Action::Unknown,
    Action::Delete,
    Action::Replace,
    Action::Forget,
    Action::Update,
    Action::Create,
    Action::Import,
    Action::Move,
];

#[derive(Default)]
pub struct Plan<'a> {
    pub headline: Headline,
    /// Lines that put data at stake. Each is signed by itself.
    pub stateful: Vec<LineView<'a>>,
    pub weakened_guards: Vec<GuardView<'a>>,
    /// The other lines that need a signature.
    pub others: Vec<LineView<'a>>,
    pub findings: Vec<FindingView<'a>>,
    pub routine: Vec<Group<'a>>,
    /// Changes to guards that weaken none.
    pub recorded_guards: Vec<GuardView<'a>>,
    /// What the reader can sign in one act.
    pub together: Vec<&'a SignedItem>,
    /// What the apply did, the worst first.
    pub outcome: Vec<Tally<'a>>,
}

/// The routine lines of one action.
pub struct Group<'a> {
    pub action: Action,
    pub lines: Vec<LineView<'a>>,
}

pub struct GuardView<'a> {
    pub change: &'a Override,
    pub item: Option<&'a SignedItem>,
}

pub struct FindingView<'a> {
    pub finding: &'a Finding,
    pub item: Option<&'a SignedItem>,
}

/// The lines that an apply brought equally far.
pub struct Tally<'a> {
    pub progress: Progress,
    pub lines: Vec<&'a LineOutcome>,
}

impl<'a> Plan<'a> {
    pub fn arrange(detail: &'a RunDetail, reader: &str) -> Plan<'a> {
        let headline = Headline::of(&detail.run, detail.review.as_ref());
        let Some(review) = &detail.review else { return Plan { headline, ..Plan::default() } };
        let items: HashMap<&str, &SignedItem> = detail.items.iter().map(|item| (&*item.item.id, item)).collect();
        let item = |id: &str| items.get(id).copied();

        let lines = line_views(detail, review, reader, item);
        let (stateful, lines): (Vec<_>, Vec<_>) = lines.partition(|view| view.line.puts_data_at_stake());
        let (others, routine) = lines.into_iter().partition(|view| view.line.needs_sign_off);
        let guards = review.overrides.iter().map(|change| GuardView { change, item: item(&change.id) });
        let (weakened_guards, recorded_guards) = guards.partition(|view| view.change.needs_sign_off);
        let mut findings: Vec<_> =
            review.findings.iter().map(|finding| FindingView { finding, item: item(&finding.id) }).collect();
        findings.sort_by_key(|view| (!view.finding.blocks, !view.finding.needs_sign_off));
        Plan {
            headline,
            stateful,
            weakened_guards,
            others,
            findings,
            routine: by_action(routine),
            recorded_guards,
            together: detail.items.iter().filter(|item| !item.item.stateful && awaits(detail, item, reader)).collect(),
            outcome: by_progress(&detail.outcome),
        }
    }

    /// Such as `the 2 weakened guards and the finding`.
    pub fn together_in_words(&self) -> String {
        let ids: HashSet<&str> = self.together.iter().map(|item| &*item.item.id).collect();
        let line = if self.stateful.is_empty() { "line" } else { "other line" };
        let numbers = [
            (self.weakened_guards.iter().filter(|view| ids.contains(&*view.change.id)).count(), "weakened guard"),
            (self.others.iter().filter(|view| ids.contains(&*view.line.id)).count(), line),
            (self.findings.iter().filter(|view| ids.contains(&*view.finding.id)).count(), "finding"),
        ];
        let parts = numbers.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| match number {
            1 => format!("the {noun}"),
            _ => format!("the {}", ui::count(number, noun)),
        });
        parts.collect::<Vec<_>>().join(" and ")
    }
}

/// The fragment of the run's page at which the reader goes on after signing.
pub fn next_step(detail: &RunDetail, reader: &str) -> String {
    let open = || detail.items.iter().filter(|item| awaits(detail, item, reader));
    match (open().find(|item| item.item.stateful), open().next()) {
        (Some(stateful), _) => format!("#item-{}", stateful.item.id),
        (None, Some(_)) => "#sign-together".to_owned(),
        (None, None) => "#decision".to_owned(),
    }
}

/// Where two must sign, an item stays unsigned after the reader has done their part.
fn awaits(detail: &RunDetail, item: &SignedItem, reader: &str) -> bool {
    detail.you.sign && !item.signed && item.signatures.iter().all(|signature| signature.by != reader)
}

fn line_views<'a>(
    detail: &'a RunDetail,
    review: &'a Review,
    reader: &str,
    item: impl Fn(&str) -> Option<&'a SignedItem>,
) -> impl Iterator<Item = LineView<'a>> {
    let progress: HashMap<&str, Progress> = detail.outcome.iter().map(|line| (&*line.line_id, line.progress)).collect();
    review.lines.iter().map(move |line| LineView {
        line,
        kind: detail.run.kind,
        item: item(&line.id),
        awaits_reader: item(&line.id).is_some_and(|item| awaits(detail, item, reader)),
        progress: progress.get(&*line.id).copied(),
    })
}

fn by_action(lines: Vec<LineView<'_>>) -> Vec<Group<'_>> {
    let group = |action| Group { action, lines: lines.iter().filter(|v| v.line.action == action).copied().collect() };
    ACTION_ORDER.into_iter().map(group).filter(|group| !group.lines.is_empty()).collect()
}

fn by_progress(outcome: &[LineOutcome]) -> Vec<Tally<'_>> {
    [Progress::Unknown, Progress::Failed, Progress::NotStarted, Progress::Done]
        .into_iter()
        .map(|progress| Tally { progress, lines: outcome.iter().filter(|line| line.progress == progress).collect() })
        .filter(|tally| !tally.lines.is_empty())
        .collect()
}

impl GuardView<'_> {
    pub fn title(&self) -> Prose {
        match self.change.kind {
            OverrideKind::PreventDestroyRemoved => Prose::default().code("prevent_destroy").text(" removed"),
            OverrideKind::PreventDestroyAdded => Prose::default().code("prevent_destroy").text(" added"),
            other => Prose::new(ui::words(other)),
        }
    }
}

/// Such as `db.tf:14`.
pub fn source(file: &Option<String>, line: &Option<u32>) -> Option<String> {
    file.as_ref().map(|file| line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}
