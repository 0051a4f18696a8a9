//! Guards: which blocks have or had one, and what happened to them since the base.

mod conditions;
mod earlier;
mod lifecycle;
mod moves;
mod switches;
mod unreadable;

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Location, Removal, Setting, address};

pub(crate) use self::moves::Moves;
pub(crate) use self::switches::note_switches;
use crate::causes::{Site, Wiring};
use crate::plan::Plan;
use crate::{Action, Inputs, Override, OverrideKind, Reading, id};

/// What happened to the guards, as it is found.
#[derive(Default)]
pub(crate) struct Changes {
    /// At most one for each address and kind.
    found: BTreeMap<(String, OverrideKind), Change>,
    /// The guards that got stronger, each with the kind of weakening that this would undo.
    tightened: BTreeSet<(String, OverrideKind)>,
    /// The blocks in which deletion protection was seen.
    pub protected: BTreeSet<String>,
}

pub(crate) struct Change {
    message: String,
    location: Option<Location>,
    site: Option<Site>,
    is_placed: bool,
}

impl Change {
    /// Points at the guard itself rather than at the edit.
    fn place_at(&mut self, location: &Location) {
        if !std::mem::replace(&mut self.is_placed, true) {
            self.location = Some(location.clone());
        }
    }
}

impl Changes {
    fn add(&mut self, kind: OverrideKind, address: &str, message: String, site: Option<Site>) -> &mut Change {
        if let Some(undone) = kind.undoes() {
            self.tighten(address, undone);
        }
        let location = site.as_ref().map(|site| site.location.clone());
        self.found.entry((address.to_owned(), kind)).or_insert(Change { message, location, site, is_placed: false })
    }

    fn tighten(&mut self, address: &str, undone: OverrideKind) {
        self.tightened.insert((address.to_owned(), undone));
    }

    fn has(&self, address: &str, kind: OverrideKind) -> bool {
        self.found.contains_key(&(address.to_owned(), kind))
    }

    /// Compares what the files say, as one engine reads them.
    pub fn compare(&mut self, plan: &Plan, wiring: &Wiring) {
        self.note_forgotten(plan, wiring.reading);
        if let Reading { base: Some(base), config: Some(config) } = wiring.reading {
            lifecycle::compare(plan, wiring, base, config, self);
            unreadable::compare(wiring.reading, base, config, self);
        }
    }

    pub fn merge(&mut self, later: Changes) {
        later.found.into_iter().for_each(|(key, change)| _ = self.found.entry(key).or_insert(change));
        self.tightened.extend(later.tightened);
        self.protected.extend(later.protected);
    }

    /// Adds the weakenings that only the other engine's reading shows.
    pub fn add_weakenings_of(&mut self, other: Changes) {
        for (key, change) in other.found.into_iter().filter(|((_, kind), _)| kind.weakens_a_guard()) {
            self.found.entry(key).or_insert(change);
        }
    }

    /// In the order of address and kind, each with the site of its edit.
    pub fn take_overrides(&mut self) -> (Vec<Override>, Vec<Option<Site>>) {
        let (mut overrides, mut sites) = (Vec::new(), Vec::new());
        for ((address, kind), Change { message, location, site, .. }) in std::mem::take(&mut self.found) {
            let (file, line) = location.map(|location| (location.file, location.line)).unzip();
            let (id, needs_sign_off) = (id::of_override(kind, &address), kind.weakens_a_guard());
            overrides.push(Override { id, needs_sign_off, address, kind, file, line, message, commit: None });
            sites.push(site);
        }
        id::make_unique(overrides.iter_mut().map(|found| &mut found.id));
        (overrides, sites)
    }

    /// The blocks that the plan forgets, and those of the base that a new `removed` block will forget.
    fn note_forgotten(&mut self, plan: &Plan, reading: Reading) {
        let forgetting = |config: Option<&Configuration>| -> BTreeMap<String, Removal> {
            let removals = config.into_iter().flat_map(Configuration::removals).filter(|removal| removal.forgets);
            removals.map(|removal| (removal.from.clone(), removal)).collect()
        };
        let (before, now) = (forgetting(reading.base), forgetting(reading.config));
        let removal_of =
            |block: &str| [block].into_iter().chain(address::modules_around(block)).find_map(|scope| now.get(scope));

        let planned = plan.changes.iter().filter(|entry| entry.action() == Some(Action::Forget));
        let declared = reading
            .base
            .filter(|_| !now.is_empty())
            .into_iter()
            .flat_map(Configuration::resources)
            .map(|(block, _)| block);
        let declared =
            declared.filter(|block| removal_of(block).is_some_and(|removal| !before.contains_key(&removal.from)));
        // The engines differ on a `removed` block that says nothing, and then the plan tells.
        let destroyed: BTreeSet<_> =
            plan.changes.iter().filter(|entry| entry.is_delete()).map(|entry| entry.block()).collect();
        let declared = declared.filter(|block| !destroyed.contains(block.as_str()));
        for block in planned.map(|entry| entry.block().into_owned()).chain(declared) {
            let message = format!("{block} leaves the state without being destroyed. It goes on existing, unmanaged.");
            let site = removal_of(&block).map(|removal| {
                let probe = crate::Probe::part(&removal.location.file, &removal.declaration, &[] as &[&str]);
                Site { declaration: block.clone(), location: removal.location.clone(), probes: [probe].into() }
            });
            self.add(OverrideKind::RemovedWithoutDestroy, &block, message, site);
        }
    }
}

/// The blocks that are or were guarded, under their old addresses and their new ones.
pub(crate) fn guarded(plan: &Plan, inputs: &Inputs) -> BTreeSet<String> {
    let shown = moves::shown_by(plan);
    let guarded_in = |config: &Configuration| -> Vec<String> {
        let declared = config.resources().filter(|(_, resource)| *resource.prevent_destroy() != Setting::Off);
        let planned = shown.iter().flat_map(|(from, to)| to.iter().chain([from]));
        let suspected = planned.filter(|block| config.may_guard_unseen(block)).cloned();
        declared.map(|(block, _)| block).chain(suspected).collect()
    };
    let moves = Moves::new(inputs.config.into_iter().flat_map(Configuration::moves));
    let mut guarded = BTreeSet::new();
    let other = inputs.other_reading.unwrap_or_default();
    let sides = [inputs.base, inputs.config, other.base, other.config].into_iter().flatten();
    for block in inputs.history.guarded.iter().cloned().chain(sides.flat_map(guarded_in)) {
        guarded.extend(shown.get(&block).into_iter().flatten().cloned());
        guarded.extend(moves.reachable_from(&block));
    }
    guarded
}
