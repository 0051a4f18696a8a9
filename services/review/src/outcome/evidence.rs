//! Collects what the events and the two states say about each line.

use std::collections::HashMap;

use interlock_config::address;

use super::ApplyEvent;
use super::events::{self, Heard};
use crate::state::{StateFile, StateObject};
use crate::{Action, Line, SENSITIVE, id, pattern_matches};

pub(super) struct Evidence<'a> {
    pub line: &'a Line,
    pub state_is_final: bool,
    /// The line's object before the apply.
    pub old: Option<&'a StateObject>,
    /// What stands in the line's place afterwards.
    pub now: Option<&'a StateObject>,
    /// The old object is still at the address that it was to move from.
    pub unmoved: bool,
    /// The old object was deposed by this apply, and is still there.
    pub set_aside: bool,
    pub create: Heard<'a>,
    pub update: Heard<'a>,
    pub delete: Heard<'a>,
}

pub(super) fn gather<'a>(
    lines: &'a [Line],
    events: &'a [ApplyEvent],
    before: &'a StateFile,
    after: &'a StateFile,
    state_is_final: bool,
) -> Vec<Evidence<'a>> {
    let sources = Sources {
        before: grouped(&before.objects, |object| &object.address),
        after: grouped(&after.objects, |object| &object.address),
        events: grouped(events, |event| &event.address),
        state_is_final,
    };
    let addresses = sources.real_addresses(lines);
    let mut all: Vec<_> = lines.iter().zip(&addresses).map(|(line, address)| sources.about(line, address)).collect();

    let mut deleting: HashMap<&str, Vec<&mut Evidence>> = HashMap::new();
    for (evidence, address) in all.iter_mut().zip(addresses) {
        if matches!(evidence.line.action, Action::Delete | Action::Replace | Action::Unknown) {
            deleting.entry(address).or_default().push(evidence);
        }
    }
    for (address, group) in deleting {
        let ids: Vec<_> = group.iter().map(|evidence| evidence.old?.real_id.as_deref()).collect();
        let heard = events::deletions(&ids, at(&sources.events, address), state_is_final);
        group.into_iter().zip(heard).for_each(|(evidence, heard)| evidence.delete = heard);
    }
    all
}

type ByAddress<'a, T> = HashMap<&'a str, Vec<&'a T>>;

struct Sources<'a> {
    before: ByAddress<'a, StateObject>,
    after: ByAddress<'a, StateObject>,
    events: ByAddress<'a, ApplyEvent>,
    state_is_final: bool,
}

impl<'a> Sources<'a> {
    fn about(&self, line: &'a Line, address: &str) -> Evidence<'a> {
        let find = |state: &ByAddress<'a, StateObject>, address: &str| {
            at(state, address).iter().copied().find(|object| object.deposed == line.deposed)
        };
        let origin = line.previous_address.as_deref().map_or(address, |previous| self.real_origin(previous));
        let (old, now) = (find(&self.before, origin), find(&self.after, address));
        // Any write of the state carries all moves, so an object that has not moved is exactly as it was.
        let unmoved = origin != address && old.is_some() && find(&self.after, origin) == old;
        let was_deposed = |key: &Option<String>| at(&self.before, origin).iter().any(|object| object.deposed == *key);
        let mut deposed = at(&self.after, address).iter().filter(|object| object.deposed.is_some());
        let events = if line.deposed.is_none() { at(&self.events, address) } else { &[] };
        Evidence {
            line,
            state_is_final: self.state_is_final,
            old,
            now: now.filter(|_| !unmoved),
            unmoved,
            set_aside: line.deposed.is_none() && deposed.any(|object| !was_deposed(&object.deposed)),
            create: Heard::of("create", events),
            update: Heard::of("update", events),
            delete: Heard::default(),
        }
    }

    /// A line's address is masked where a key holds a secret. Its id still tells which address that was.
    fn real_addresses(&self, lines: &'a [Line]) -> Vec<&'a str> {
        let mut masked: HashMap<_, Vec<&Line>> = HashMap::new();
        for line in lines.iter().filter(|line| line.address.contains(SENSITIVE)) {
            let kinds = masked.entry(address::block_of(&line.address)).or_default();
            if !kinds.iter().any(|kind| kind.action == line.action && kind.deposed == line.deposed) {
                kinds.push(line);
            }
        }
        let mut by_id = HashMap::new();
        for &address in self.before.keys().chain(self.after.keys()).chain(self.events.keys()) {
            for kind in masked.get(&address::block_of(address)).into_iter().flatten() {
                by_id.insert(id::of_line(address, kind.deposed.as_deref(), kind.action), address);
            }
        }
        lines.iter().map(|line| by_id.get(&line.id).copied().unwrap_or(&line.address)).collect()
    }

    /// The one address of the earlier state that a masked address can stand for.
    fn real_origin(&self, previous: &'a str) -> &'a str {
        if !previous.contains(SENSITIVE) {
            return previous;
        }
        let pattern = previous.replace(SENSITIVE, "*");
        let mut candidates = self.before.keys().filter(|address| pattern_matches(&pattern, address));
        candidates.next().filter(|_| candidates.next().is_none()).unwrap_or(&previous)
    }
}

fn grouped<'a, T>(all: &'a [T], address: fn(&T) -> &String) -> ByAddress<'a, T> {
    let mut groups = ByAddress::new();
    all.iter().for_each(|one| groups.entry(address(one).as_str()).or_default().push(one));
    groups
}

fn at<'g, 'a, T>(groups: &'g ByAddress<'a, T>, address: &str) -> &'g [&'a T] {
    groups.get(address).map_or(&[], Vec::as_slice)
}
