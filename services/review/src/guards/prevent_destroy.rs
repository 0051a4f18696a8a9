//! Compares each block's `prevent_destroy` in the base with that of the blocks which now hold its objects.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Resource, Setting, Unreadable, address};

use super::moves::{self, Moves};
use super::{changed_unreadable, new_override};
use crate::plan::Plan;
use crate::{Action, Override, OverrideKind};

pub(super) fn changes(plan: &Plan, base: &Configuration, config: &Configuration) -> Vec<Override> {
    // The moves that the base already had are done. Should one still act, the plan shows it.
    let done: BTreeSet<_> = base.moves().collect();
    let destroys = plan.changes.iter().filter(|entry| matches!(entry.action(), Some(Action::Delete | Action::Replace)));
    let comparison = Comparison {
        config,
        moves: Moves::new(config.moves().filter(|moved| !done.contains(moved))),
        shown: moves::shown_by(plan),
        destroyed: destroys.filter(|entry| entry.deposed.is_none()).map(|entry| entry.block().into_owned()).collect(),
        unreadable: changed_unreadable(config, base).collect(),
    };
    base.resources().flat_map(|(block, before)| comparison.of_block(&block, before)).collect()
}

struct Comparison<'a> {
    config: &'a Configuration,
    moves: Moves,
    shown: BTreeMap<String, BTreeSet<String>>,
    destroyed: BTreeSet<String>,
    /// What cannot be read now, and differs from the base.
    unreadable: Vec<&'a Unreadable>,
}

impl Comparison<'_> {
    fn of_block(&self, block: &str, before: &Resource) -> Vec<Override> {
        let mut successors = self.moves.reachable_from(block);
        successors.retain(|successor| self.config.resource(successor).is_some());
        // The plan also knows of objects that a move left behind, or sent to a block that does not exist.
        successors.extend(self.shown.get(block).into_iter().flatten().cloned());
        if successors.is_empty() {
            successors.insert(block.to_owned());
        }
        let compare = |successor: &String| match self.config.resource(successor) {
            Some(now) => self.kept(block, before, successor, now),
            None => self.gone(block, before, successor),
        };
        successors.iter().filter_map(compare).collect()
    }

    fn kept(&self, block: &str, before: &Resource, successor: &str, now: &Resource) -> Option<Override> {
        let (kind, what) = match (before.prevent_destroy(), now.prevent_destroy()) {
            (Setting::On, Setting::On) | (Setting::Off, Setting::Off | Setting::Unreadable(_)) => return None,
            (_, Setting::On) => (OverrideKind::PreventDestroyAdded, "is now guarded by prevent_destroy.".to_owned()),
            (Setting::On, Setting::Off) => (OverrideKind::PreventDestroyRemoved, self.how_removed(before, now)),
            // The same expression can have another value, but that shows only once the plan destroys.
            (before, now) if before == now && !self.destroyed.contains(successor) => return None,
            _ => (OverrideKind::GuardUnreadable, NOT_A_CONSTANT.to_owned()),
        };
        let origin = if block == successor { String::new() } else { format!(", moved from {block},") };
        Some(new_override(kind, successor, Some(now.guard_location()), format!("{successor}{origin} {what}")))
    }

    fn how_removed(&self, before: &Resource, now: &Resource) -> String {
        let how = match (&now.prevent_destroy, self.hidden(before)) {
            (Some(guard), _) if guard.location.file != now.location.file => {
                format!("{} overrides it with false", guard.location.file)
            }
            (_, Some(hidden)) => hidden,
            (Some(_), None) => "it is set to false".to_owned(),
            (None, None) => "its block no longer sets it".to_owned(),
        };
        format!("loses prevent_destroy: {how}. Nothing stops a plan from destroying it.")
    }

    fn gone(&self, block: &str, before: &Resource, successor: &str) -> Option<Override> {
        let (kind, what) = match before.prevent_destroy() {
            Setting::Off => return None,
            Setting::Unreadable(_) => (OverrideKind::GuardUnreadable, NOT_A_CONSTANT.to_owned()),
            Setting::On if self.may_be_unseen(successor) => (
                OverrideKind::GuardUnreadable,
                "had prevent_destroy, and its block cannot be read now. Check by eye that the guard stands.".to_owned(),
            ),
            Setting::On => {
                let how = self.hidden(before).unwrap_or_else(|| "its block, or its module's call, is gone".to_owned());
                (OverrideKind::PreventDestroyRemoved, format!("loses prevent_destroy: {how}."))
            }
        };
        Some(new_override(kind, block, Some(before.guard_location()), format!("{block} {what}")))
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

const NOT_A_CONSTANT: &str =
    "may have lost prevent_destroy: the guard is or was an expression, not true or false. Check its value by eye.";
