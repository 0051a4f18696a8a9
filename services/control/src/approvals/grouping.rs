//! Folds the reviews of many workspaces, so that each distinct change is read once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use interlock_protocol::api::approvals::ChangeGroup;
use interlock_review::{Action, Attribute, Cause, Finding, Line, OutputChange, Override, Review};

use super::sameness::Shown;

#[derive(Default)]
pub(super) struct Grouping {
    workspaces: Vec<String>,
    lines: Distinct<Line>,
    overrides: Distinct<Override>,
    findings: Distinct<Finding>,
    outputs: Distinct<OutputChange>,
}

/// Positions in [`Grouping::workspaces`].
type Holders = Vec<usize>;

/// In the order in which they were first seen.
struct Distinct<T> {
    changes: Vec<(T, Holders)>,
    positions: HashMap<String, usize>,
}

impl Grouping {
    pub fn add(&mut self, workspace: &str, review: Review) {
        let holder = self.workspaces.len();
        self.workspaces.push(workspace.to_owned());
        for line in review.lines {
            self.lines.add(without_own_identifiers(&line).likeness(), line, holder, keep_what_is_common);
        }
        for change in review.overrides {
            self.overrides.add(change.likeness(), change, holder, |kept, other| {
                if (&kept.file, kept.line) != (&other.file, other.line) {
                    (kept.file, kept.line) = (None, None);
                }
                kept.commit.take_if(|commit| Some(&*commit) != other.commit.as_ref());
            });
        }
        for finding in review.findings {
            self.findings.add(finding.likeness(), finding, holder, |_, _| ());
        }
        for output in review.outputs {
            self.outputs.add(format!("{} {}", output.action, output.name), output, holder, |_, _| ());
        }
    }

    /// Those that put data at stake come first, then those that need a signature, then the most widespread.
    pub fn finish(self) -> Vec<ChangeGroup> {
        let mut groups = BTreeMap::new();
        self.lines.deal(&mut groups, |group| &mut group.lines);
        self.overrides.deal(&mut groups, |group| &mut group.overrides);
        self.findings.deal(&mut groups, |group| &mut group.findings);
        self.outputs.deal(&mut groups, |group| &mut group.outputs);
        let named = groups.into_iter().map(|(holders, mut group)| {
            group.workspaces = holders.into_iter().map(|holder| self.workspaces[holder].clone()).collect();
            group.lines.sort_by_key(|line| (!line.puts_data_at_stake(), !line.needs_sign_off));
            group
        });
        let mut groups: Vec<ChangeGroup> = named.collect();
        groups.sort_by_cached_key(|group| {
            let loses_data = group.lines.iter().any(Line::puts_data_at_stake);
            Reverse((loses_data, needs_sign_off(group), group.workspaces.len()))
        });
        groups
    }
}

fn needs_sign_off(group: &ChangeGroup) -> bool {
    group.lines.iter().any(|line| line.needs_sign_off)
        || group.overrides.iter().any(|change| change.needs_sign_off)
        || group.findings.iter().any(|finding| finding.needs_sign_off)
}

/// Each workspace has its own objects: the one that a line deletes, and those whose successor it will refer to.
fn without_own_identifiers(line: &Line) -> Line {
    let is_own = |attribute: &&mut Attribute| match line.action {
        Action::Delete => matches!(&*attribute.path, "id" | "arn"),
        _ => attribute.unknown && attribute.cause == Cause::Cascade,
    };
    let mut general = line.clone();
    general.attributes.iter_mut().filter(is_own).for_each(blank);
    general
}

fn blank(attribute: &mut Attribute) {
    const DIFFERS: &str = "(differs by workspace)";
    (attribute.state, attribute.live) = (DIFFERS.into(), DIFFERS.into());
}

/// A line that stands for several says only what is true of them all.
fn keep_what_is_common(kept: &mut Line, other: Line) {
    for (kept, _) in kept.attributes.iter_mut().zip(&other.attributes).filter(|(kept, other)| kept != other) {
        blank(kept);
    }
    if (&kept.file, kept.line) != (&other.file, other.line) {
        (kept.file, kept.line) = (None, None);
    }
    if kept.because != other.because {
        kept.because.clear();
    }
    kept.edit.take_if(|edit| Some(&*edit) != other.edit.as_ref());
    kept.lost_guard.take_if(|lost| Some(&*lost) != other.lost_guard.as_ref());
    kept.stateful_because.take_if(|because| Some(&*because) != other.stateful_because.as_ref());
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Distinct { changes: Vec::new(), positions: HashMap::new() }
    }
}

impl<T> Distinct<T> {
    fn add(&mut self, likeness: String, change: T, holder: usize, merge: fn(&mut T, T)) {
        let position = *self.positions.entry(likeness).or_insert(self.changes.len());
        match self.changes.get_mut(position) {
            Some((kept, holders)) => {
                merge(kept, change);
                holders.push(holder);
            }
            None => self.changes.push((change, vec![holder])),
        }
    }

    fn deal(self, groups: &mut BTreeMap<Holders, ChangeGroup>, place: fn(&mut ChangeGroup) -> &mut Vec<T>) {
        for (change, holders) in self.changes {
            place(groups.entry(holders).or_default()).push(change);
        }
    }
}
