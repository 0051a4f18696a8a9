//! Every guard that was weakened, and what became of it.

use std::collections::{BTreeSet, HashMap};

use interlock_config::address::block_of;

use super::{Fate, Fates, detail};
use crate::api::{AuditEvent, Sequel, Weakening, WeakeningStatus};

/// A workspace and a block.
type Place = (String, String);

#[derive(Default)]
struct Replay {
    rows: Vec<Weakening>,
    /// The rows whose story has not ended.
    open: HashMap<Place, BTreeSet<usize>>,
}

/// `events` are oldest first: those of guards, and of moves, destructions and deleted workspaces. The rows are newest
/// first, and lack their signers.
pub fn weakenings(events: &[AuditEvent], fates: &Fates) -> Vec<Weakening> {
    let mut replay = Replay::default();
    for event in events {
        let place = place(event, event.address.as_deref().unwrap_or_default());
        match (event.kind.as_str(), event.text("override")) {
            ("guard.changed", Some(kind)) if event.has("weakens") => replay.weaken(place, kind, event, fates),
            _ if !fates.took_effect(event) => {}
            ("guard.changed", Some("prevent_destroy_added")) => replay.restore(place, "prevent_destroy_removed", event),
            ("guard.restored", Some(kind)) => replay.restore(place, kind, event),
            ("resource.moved" | "resource.destroyed" | "resource.forgotten", _) => replay.follow(place, event),
            ("workspace.deleted", _) => {
                let rows = replay.open.extract_if(|(workspace, _), _| *workspace == place.0).flat_map(|(_, rows)| rows);
                for row in rows {
                    if replay.rows[row].status == WeakeningStatus::InForce {
                        replay.rows[row].status = WeakeningStatus::Gone;
                    }
                }
            }
            _ => {}
        }
    }
    replay.rows.sort_by_key(|row| std::cmp::Reverse(row.seq));
    replay.rows
}

impl Replay {
    fn weaken(&mut self, place: Place, kind: &str, event: &AuditEvent, fates: &Fates) {
        let row = Weakening {
            seq: event.seq,
            at: event.at,
            workspace: place.0.clone(),
            address: event.address.clone().unwrap_or_default(),
            kind: kind.to_owned(),
            message: detail(event, "message"),
            file: detail(event, "file"),
            line: event.details.get("line").and_then(|line| line.as_u64()),
            commit: detail(event, "commit"),
            author: event.author().map(str::to_owned),
            run: event.run.clone().unwrap_or_default(),
            signed_by: Vec::new(),
            status: match fates.of(event) {
                Fate::Open => WeakeningStatus::Pending,
                Fate::Dropped => WeakeningStatus::NotApplied,
                Fate::Begun | Fate::Completed => WeakeningStatus::InForce,
            },
            restored: None,
            destroyed: None,
        };
        let open = self.open.entry(place).or_default();
        let is_same = |earlier: &Weakening| {
            (&earlier.kind, &earlier.commit) == (&row.kind, &row.commit) && earlier.restored.is_none()
        };
        match open.iter().copied().find(|earlier| is_same(&self.rows[*earlier])) {
            Some(earlier) if matches!(self.rows[earlier].status, WeakeningStatus::InForce | WeakeningStatus::Gone) => {}
            Some(earlier) => self.rows[earlier] = row,
            None => {
                open.insert(self.rows.len());
                self.rows.push(row);
            }
        }
    }

    fn restore(&mut self, place: Place, kind: &str, event: &AuditEvent) {
        self.update_in_force(&place, |row| {
            if row.kind == kind {
                (row.status, row.restored) = (WeakeningStatus::Restored, Some(sequel(event)));
            }
        });
    }

    fn follow(&mut self, now: Place, event: &AuditEvent) {
        if let Some(previous) = event.text("previous_address") {
            let before = place(event, previous);
            // A block that one instance has left keeps its rows for the others.
            let rows = if before.1 == previous { self.open.remove(&before) } else { self.open.get(&before).cloned() };
            self.open.entry(now.clone()).or_default().extend(rows.unwrap_or_default());
        }
        // Of a block with several instances, others may be left.
        let is_only_instance = event.address.as_ref() == Some(&now.1) && !event.has("deposed");
        let is_last = is_only_instance && matches!(event.text("action"), Some("delete" | "forget"));
        self.update_in_force(&now, |row| {
            if event.kind == "resource.destroyed" {
                row.destroyed.get_or_insert_with(|| sequel(event));
            }
            if is_last && event.kind != "resource.moved" {
                row.status = WeakeningStatus::Gone;
            }
        });
    }

    fn update_in_force(&mut self, place: &Place, update: impl Fn(&mut Weakening)) {
        for row in self.open.get(place).into_iter().flatten() {
            if self.rows[*row].status == WeakeningStatus::InForce {
                update(&mut self.rows[*row]);
            }
        }
    }
}

fn place(event: &AuditEvent, address: &str) -> Place {
    (event.workspace.clone().unwrap_or_default(), block_of(address).into_owned())
}

fn sequel(event: &AuditEvent) -> Sequel {
    Sequel { at: event.at, run: event.run.clone().unwrap_or_default(), commit: detail(event, "commit") }
}
