//! Finds the lines that a changed value follows from.
//!
//! References name blocks, not instances, and say what could flow rather than what does. So each candidate is checked
//! against the values: an unknown needs an unknown behind it, and a known value a known change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use interlock_config::address;

use super::{Source, Trace};
use crate::plan::{Plan, ResourceChange};
use crate::value::Value;
use crate::{Action, Cause, Line};

/// How many instances of a block are named for one reference, and how many origins for one line.
const MAX_NAMED: usize = 5;
/// How many strings of a changed value are looked for in what follows from it.
const MAX_TEXTS: usize = 8;

pub(crate) struct Cascades<'a> {
    plan: &'a Plan<'a>,
    /// The entry of each line.
    entries: &'a [(&'a ResourceChange<'a>, Action)],
    has_base: bool,
    lines_by_block: BTreeMap<String, Vec<usize>>,
    upstreams: Mutex<HashMap<Subject, Arc<Upstream>>>,
}

/// A block, and a path in its objects.
type Subject = (String, Vec<String>);

/// The lines of one block in which one attribute changes, or anything does.
#[derive(Default)]
struct Upstream {
    changes: Vec<Change>,
    /// Positions in `changes`: by a string that the change takes away, and by the keys in the line's address.
    by_old_text: HashMap<String, Vec<usize>>,
    by_keys: HashMap<String, Vec<usize>>,
}

struct Change {
    line: usize,
    becomes_unknown: bool,
    changes_openly: bool,
    texts: Vec<String>,
}

impl<'a> Cascades<'a> {
    pub fn new(plan: &'a Plan<'a>, entries: &'a [(&'a ResourceChange<'a>, Action)], has_base: bool) -> Cascades<'a> {
        let mut lines_by_block: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (line, (entry, _)) in entries.iter().enumerate().filter(|(_, (entry, _))| entry.deposed.is_none()) {
            lines_by_block.entry(entry.block().into_owned()).or_default().push(line);
        }
        Cascades { plan, entries, has_base, lines_by_block, upstreams: Mutex::default() }
    }

    /// The lines, each with the source that led there, from which a value of `line` goes from `live` to `planned`.
    pub fn behind<'t>(&self, line: usize, trace: &'t Trace, live: &Value, planned: &Value) -> Vec<(usize, &'t Source)> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        if !trace.sources.is_empty() {
            live.texts(&mut old);
            planned.texts(&mut new);
        }
        let is_unknown = planned.has_unknown();
        let carries =
            |change: &Change| change.texts.iter().any(|text| old.iter().chain(&new).any(|own| own.contains(text)));
        let mut found = Vec::new();
        for source in trace.sources.iter().filter(|source| !(source.past_edit && trace.is_rewritten)) {
            // A variable may have changed both objects alike, so then it takes the instance that is meant.
            let may_be_meant = |change: &Change| {
                let has_its_keys = || keys_of(self.address(line)).starts_with(&keys_of(self.address(change.line)));
                trace.inputs.is_empty() || source.key.is_some() || has_its_keys()
            };
            let has_no_other_cause = trace.edit.is_none() && (!source.path.is_empty() || trace.inputs.is_empty());
            // Past an edit, only the values prove that the reference was there before.
            let is_a_copy = |change: &Change| {
                let is_among = |own: &[&str]| own.iter().any(|text| change.texts.iter().any(|theirs| theirs == text));
                !source.path.is_empty() && is_among(&old) && (is_unknown || is_among(&new))
            };
            let explains = |change: &Change| match is_unknown {
                _ if source.past_edit && !is_a_copy(change) => false,
                true => change.becomes_unknown || source.awaited,
                false => {
                    change.changes_openly
                        && (is_a_copy(change) || (may_be_meant(change) && (has_no_other_cause || carries(change))))
                }
            };
            found.extend(self.instances(line, source, &old, explains).into_iter().map(|line| (line, source)));
        }
        found
    }

    /// The lines that set off a `replace_triggered_by`.
    pub fn triggering(&self, line: usize, source: &Source) -> Vec<usize> {
        self.instances(line, source, &[], |_| true)
    }

    pub fn address(&self, line: usize) -> &str {
        &self.entries[line].0.address
    }

    /// Prefers the instance that the reference names, then those whose old value is seen in `old`, then the one with
    /// the same keys.
    fn instances(&self, line: usize, source: &Source, old: &[&str], explains: impl Fn(&Change) -> bool) -> Vec<usize> {
        let upstream = self.upstream(source);
        let fitting = |positions: &mut dyn Iterator<Item = usize>| -> Vec<usize> {
            let changes = positions.take(MAX_NAMED * 4).map(|position| &upstream.changes[position]);
            let lines: BTreeSet<_> =
                changes.filter(|change| change.line != line && explains(change)).map(|change| change.line).collect();
            lines.into_iter().take(MAX_NAMED).collect()
        };
        let with_keys = |keys: &str| fitting(&mut upstream.by_keys.get(keys).into_iter().flatten().copied());
        let own = self.address(line);
        let module_keys = keys_of(own.strip_suffix(last_key(own)).unwrap_or(own));
        if let Some(key) = &source.key {
            let named = [with_keys(&format!("{module_keys}{key}")), with_keys(key)];
            let others = || {
                (0..upstream.changes.len())
                    .take(MAX_NAMED * 4)
                    .filter(|at| self.address(upstream.changes[*at].line).ends_with(key))
            };
            return named.into_iter().find(|lines| !lines.is_empty()).unwrap_or_else(|| fitting(&mut others()));
        }
        let telling =
            old.iter().filter_map(|text| upstream.by_old_text.get(*text)).filter(|holders| holders.len() == 1);
        let preferred = [fitting(&mut telling.flatten().copied()), with_keys(&keys_of(own)), with_keys(&module_keys)];
        preferred
            .into_iter()
            .find(|lines| !lines.is_empty())
            .unwrap_or_else(|| fitting(&mut (0..upstream.changes.len())))
    }

    fn upstream(&self, source: &Source) -> Arc<Upstream> {
        // What waits for an object waits for all of it.
        let path = if source.awaited { Vec::new() } else { source.path.clone() };
        let mut upstreams = self.upstreams.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |(block, path): &Subject| Arc::new(self.read(block, path));
        Arc::clone(upstreams.entry((source.block.clone(), path)).or_insert_with_key(read))
    }

    fn read(&self, scope: &str, path: &[String]) -> Upstream {
        let blocks = self.lines_by_block.range(scope.to_owned()..).take_while(|(block, _)| block.starts_with(scope));
        let mut upstream = Upstream::default();
        for &line in blocks.filter(|(block, _)| address::within(block, scope).is_some()).flat_map(|(_, lines)| lines) {
            let (entry, action) = self.entries[line];
            // Without a base, a reference to a new object is more likely new itself.
            let is_new = action == Action::Create && !self.has_base && !self.plan.has_vanished(entry);
            let values = entry.values(None);
            let (mut old, mut new, mut becomes_unknown, mut changes_openly) = (Vec::new(), Vec::new(), false, false);
            for (live, planned) in changed_parts(&values.live, &values.planned, path) {
                becomes_unknown |= planned.has_unknown();
                changes_openly |= *planned != Value::Unknown;
                live.texts(&mut old);
                planned.texts(&mut new);
            }
            if is_new || !(becomes_unknown || changes_openly) {
                continue;
            }
            let position = upstream.changes.len();
            old.sort_unstable();
            old.dedup();
            old.iter().for_each(|text| upstream.by_old_text.entry((*text).to_owned()).or_default().push(position));
            upstream.by_keys.entry(keys_of(&entry.address)).or_default().push(position);
            let (only_old, only_new) = (
                old.iter().filter(|text| !new.iter().take(64).any(|kept| kept == *text)),
                new.iter().filter(|text| old.binary_search(text).is_err()),
            );
            let texts =
                only_new.take(MAX_TEXTS).chain(only_old.take(MAX_TEXTS)).map(|text| (*text).to_owned()).collect();
            upstream.changes.push(Change { line, becomes_unknown, changes_openly, texts });
        }
        upstream
    }
}

/// The values at `path` if they differ, or as far along it as both are maps. For no path, each attribute that differs.
fn changed_parts<'v>(live: &'v Value, planned: &'v Value, path: &[String]) -> Vec<(&'v Value<'v>, &'v Value<'v>)> {
    let (mut live, mut planned) = (live.unmarked(), planned.unmarked());
    if path.is_empty() {
        return live
            .zip(planned)
            .map(|(_, live, planned)| (live, planned))
            .filter(|(live, planned)| !live.same(planned))
            .collect();
    }
    for key in path {
        if ![live, planned].iter().all(|value| matches!(value, Value::Map(_) | Value::Null)) {
            break;
        }
        (live, planned) = (live.get(key).unmarked(), planned.get(key).unmarked());
    }
    Vec::from_iter((!live.same(planned)).then_some((live, planned)))
}

fn keys_of(address: &str) -> String {
    address::keys(address).map(|key| &address[key]).collect()
}

/// The resource's own key, or nothing.
fn last_key(address: &str) -> &str {
    address::keys(address).last().filter(|key| key.end == address.len()).map_or("", |key| &address[key])
}

/// For each line, the lines where its cascade began. `follows` holds the lines that each follows from directly.
pub(crate) fn origins(lines: &[Line], follows: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut origins: Vec<Option<Vec<usize>>> = vec![None; lines.len()];
    let mut is_entered = vec![false; lines.len()];
    let mut ahead: Vec<usize> = (0..lines.len()).rev().collect();
    while let Some(&line) = ahead.last() {
        if !std::mem::replace(&mut is_entered[line], true) {
            ahead.extend(follows[line].iter().filter(|earlier| !is_entered[**earlier]));
            continue;
        }
        ahead.pop();
        let mut found = BTreeSet::new();
        for &earlier in &follows[line] {
            // None stands for a circle, which imprecise references can close.
            match origins[earlier].as_deref().filter(|further| !further.is_empty() && !has_own_reason(&lines[earlier]))
            {
                Some(further) => found.extend(further),
                None => _ = found.insert(earlier),
            }
        }
        origins[line].get_or_insert(found.into_iter().filter(|origin| *origin != line).take(MAX_NAMED).collect());
    }
    origins.into_iter().map(Option::unwrap_or_default).collect()
}

/// Whether the object would be replaced even if all that it refers to stayed.
fn has_own_reason(line: &Line) -> bool {
    line.causes.iter().any(|cause| matches!(cause, Cause::Tainted | Cause::Requested))
        || line.attributes.iter().any(|attribute| attribute.forces_replacement && attribute.cause != Cause::Cascade)
}
