//! Compares each block's `lifecycle` in the base with that of the blocks which now hold its objects.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Guard, Resource, Setting, Unreadable, address};

use super::moves::{self, Moves};
use super::{Changes, conditions, unreadable};
use crate::causes::{Probe, Site, Wiring};
use crate::plan::Plan;
use crate::words::listed;
use crate::{Action, OverrideKind};

const NOT_A_CONSTANT: &str =
    "the guard is or was an expression that Interlock cannot evaluate. Check its value by eye.";

pub(super) fn compare(
    plan: &Plan,
    wiring: &Wiring,
    base: &Configuration,
    config: &Configuration,
    changes: &mut Changes,
) {
    // The moves that the base already had are done. Should one still act, the plan shows it.
    let done: BTreeSet<_> = base.moves().collect();
    let destroys = plan.changes.iter().filter(|entry| matches!(entry.action(), Some(Action::Delete | Action::Replace)));
    let comparison = Comparison {
        wiring,
        base,
        config,
        moves: Moves::new(config.moves().filter(|moved| !done.contains(moved))),
        shown: moves::shown_by(plan),
        destroyed: destroys.filter(|entry| entry.deposed.is_none()).map(|entry| entry.block().into_owned()).collect(),
        unreadable: unreadable::changed(config, base).collect(),
    };
    base.resources().for_each(|(block, before)| comparison.of_block(&block, before, changes));
    conditions::compare_others(wiring.reading, base, config, &comparison.moves, changes);
}

struct Comparison<'a> {
    wiring: &'a Wiring<'a>,
    base: &'a Configuration,
    config: &'a Configuration,
    moves: Moves,
    shown: BTreeMap<String, BTreeSet<String>>,
    destroyed: BTreeSet<String>,
    /// What cannot be read now, and differs from the base.
    unreadable: Vec<&'a Unreadable>,
}

/// A block of the base, and one that holds its objects now.
struct Kept<'a> {
    block: &'a str,
    before: &'a Resource,
    successor: &'a str,
    now: &'a Resource,
}

/// An override's kind, and what completes the sentence that begins with the block's address.
type Found = (OverrideKind, String);

impl Comparison<'_> {
    fn of_block(&self, block: &str, before: &Resource, changes: &mut Changes) {
        let mut successors = self.moves.reachable_from(block);
        successors.retain(|successor| self.config.resource(successor).is_some());
        // The plan also knows of objects that a move left behind, or sent to a block that does not exist.
        successors.extend(self.shown.get(block).into_iter().flatten().cloned());
        if successors.is_empty() {
            successors.insert(block.to_owned());
        }
        for successor in &successors {
            match self.config.resource(successor) {
                Some(now) => self.kept(&Kept { block, before, successor, now }, changes),
                None => self.gone(block, before, successor, changes),
            }
        }
    }

    fn kept(&self, kept: &Kept, changes: &mut Changes) {
        let &Kept { block, before, successor, now } = kept;
        let origin = if block == successor { String::new() } else { format!(", moved from {block},") };
        let place = |guard: &Option<Guard>| guard.as_ref().map(|guard| guard.location.clone());
        for (argument, location, found) in [
            ("prevent_destroy", place(&now.prevent_destroy), Vec::from_iter(self.prevent_destroy(kept))),
            (
                "create_before_destroy",
                place(&now.create_before_destroy),
                Vec::from_iter(self.create_before_destroy(kept)),
            ),
            (
                "ignore_changes",
                now.ignore_changes.as_ref().map(|ignored| ignored.location.clone()),
                self.ignore_changes(kept),
            ),
            ("replace_triggered_by", None, Vec::from_iter(triggers(before, now))),
        ] {
            for (kind, what) in found {
                let site = self.site(block, before, successor, argument);
                let change = changes.add(kind, successor, format!("{successor}{origin} {what}"), site);
                change.place_at(location.as_ref().unwrap_or(&now.location));
            }
        }
        conditions::compare(self.wiring.reading, block, successor, changes);
    }

    fn prevent_destroy(&self, kept: &Kept) -> Option<Found> {
        Some(match (kept.before.prevent_destroy(), kept.now.prevent_destroy()) {
            (Setting::On, Setting::On) | (Setting::Off, Setting::Off | Setting::Unreadable(_)) => return None,
            (_, Setting::On) => (OverrideKind::PreventDestroyAdded, "is now guarded by prevent_destroy.".to_owned()),
            (Setting::On, Setting::Off) => {
                let how = self.how_removed(kept, &kept.now.prevent_destroy);
                (
                    OverrideKind::PreventDestroyRemoved,
                    format!("loses prevent_destroy: {how}. Nothing stops a plan from destroying it."),
                )
            }
            // The same expression can have another value, which shows by an edit behind it or once the plan destroys.
            (before, now)
                if before == now
                    && !self.destroyed.contains(kept.successor)
                    && self.edit(kept, "prevent_destroy").is_none() =>
            {
                return None;
            }
            _ => (OverrideKind::GuardUnreadable, format!("may have lost prevent_destroy: {NOT_A_CONSTANT}")),
        })
    }

    fn create_before_destroy(&self, kept: &Kept) -> Option<Found> {
        let setting = |resource: &Resource| {
            resource.create_before_destroy.as_ref().map_or(Setting::Off, |guard| guard.setting.clone())
        };
        Some(match (setting(kept.before), setting(kept.now)) {
            (Setting::On, Setting::On) | (Setting::Off, Setting::Off | Setting::Unreadable(_)) => return None,
            (_, Setting::On) => (OverrideKind::CreateBeforeDestroyAdded, "now has create_before_destroy.".to_owned()),
            (Setting::On, Setting::Off) => {
                let how = self.how_removed(kept, &kept.now.create_before_destroy);
                (
                    OverrideKind::CreateBeforeDestroyRemoved,
                    format!(
                        "loses create_before_destroy: {how}. A replacement will destroy it before its successor exists."
                    ),
                )
            }
            _ => (
                OverrideKind::GuardUnreadable,
                self.edit(kept, "create_before_destroy")
                    .map(|_| format!("may have lost create_before_destroy: {NOT_A_CONSTANT}"))?,
            ),
        })
    }

    fn ignore_changes(&self, kept: &Kept) -> Vec<Found> {
        let (Some(before), Some(now)) = (kept.before.ignored_paths(), kept.now.ignored_paths()) else {
            let unreadable =
                (OverrideKind::GuardUnreadable, format!("may have widened ignore_changes: {NOT_A_CONSTANT}"));
            return Vec::from_iter(self.edit(kept, "ignore_changes").map(|_| unreadable));
        };
        let beyond = |paths: &[Vec<String>], others: &[Vec<String>]| {
            let others: BTreeSet<&[String]> = others.iter().map(Vec::as_slice).collect();
            let uncovered = paths.iter().filter(|path| !(0..=path.len()).any(|end| others.contains(&path[..end])));
            listed(uncovered.map(|path| if path.is_empty() { "all attributes".to_owned() } else { path.join(".") }))
        };
        let widened = beyond(now, before).map(|paths| {
            (
                OverrideKind::IgnoreChangesWidened,
                format!("now ignores changes to {paths}. Plans will hide both edits and drift there."),
            )
        });
        let narrowed = beyond(before, now)
            .map(|paths| (OverrideKind::IgnoreChangesNarrowed, format!("no longer ignores changes to {paths}.")));
        widened.into_iter().chain(narrowed).collect()
    }

    fn how_removed(&self, kept: &Kept, now: &Option<Guard>) -> String {
        match (now, self.hidden(kept.before)) {
            (Some(guard), _) if guard.location.file != kept.now.location.file => {
                format!("{} overrides it with false", guard.location.file)
            }
            (_, Some(hidden)) => hidden,
            (Some(_), None) => "it is set to false".to_owned(),
            (None, None) => "its block no longer sets it".to_owned(),
        }
    }

    /// The other guards of a block that is gone have nothing left to guard.
    fn gone(&self, block: &str, before: &Resource, successor: &str, changes: &mut Changes) {
        let (kind, what) = match before.prevent_destroy() {
            Setting::Off => return,
            _ if unreadable::is_in_same_module(successor, self.base, self.config) => return,
            Setting::Unreadable(_) => {
                (OverrideKind::GuardUnreadable, format!("may have lost prevent_destroy: {NOT_A_CONSTANT}"))
            }
            Setting::On if self.may_be_unseen(successor) => (
                OverrideKind::GuardUnreadable,
                "had prevent_destroy, and its block cannot be read now. Check by eye that the guard stands.".to_owned(),
            ),
            Setting::On => {
                let how = self.hidden(before).unwrap_or_else(|| "its block, or its module's call, is gone".to_owned());
                (OverrideKind::PreventDestroyRemoved, format!("loses prevent_destroy: {how}."))
            }
        };
        let site = self.site(block, before, block, "prevent_destroy");
        changes.add(kind, block, format!("{block} {what}"), site).place_at(before.guard_location());
    }

    fn edit(&self, kept: &Kept, argument: &str) -> Option<Site> {
        self.wiring.trace(kept.block, kept.successor, &["lifecycle", argument]).edit.clone()
    }

    fn site(&self, block: &str, before: &Resource, successor: &str, argument: &str) -> Option<Site> {
        let path = ["lifecycle", argument];
        let traced = self.wiring.trace(block, successor, &path).edit.clone();
        let mut site = traced.or_else(|| Site::of(self.wiring.reading, block, successor, &path))?;
        site.probes.extend(self.config.file_hiding(&before.guard_location().file).map(Probe::whole_file));
        Some(site)
    }

    fn hidden(&self, before: &Resource) -> Option<String> {
        let file = &before.guard_location().file;
        self.config.file_hiding(file).map(|twin| format!("OpenTofu reads {twin} instead of {file}"))
    }

    fn may_be_unseen(&self, block: &str) -> bool {
        let in_missing_module =
            |part: &&Unreadable| part.is_whole_module() && address::within(block, &part.module).is_some();
        self.config.may_guard_unseen(block) || self.unreadable.iter().any(in_missing_module)
    }
}

fn triggers(before: &Resource, now: &Resource) -> Option<Found> {
    let names = |resource: &Resource| listed(resource.triggers.iter().cloned()).unwrap_or_else(|| "nothing".to_owned());
    let what = || format!("has its replacement triggered by {} now, and by {} before.", names(now), names(before));
    (before.triggers != now.triggers).then(|| (OverrideKind::ReplaceTriggeredByChanged, what()))
}
