//! Who held which role, replayed from the first event on.

use std::collections::{BTreeMap, HashSet};

use super::{Period, detail};
use crate::api::{AuditEvent, RoleHeld};

const RAW_STATE: &str = "raw_state";
const BREAK_GLASS: &str = "break_glass";

#[derive(Default)]
pub struct Roles {
    ended: Vec<RoleHeld>,
    held: BTreeMap<Slot, RoleHeld>,
    /// What they were given counts only from the time that they join.
    invited: HashSet<String>,
    latest_request: Option<AuditEvent>,
}

/// A holder, a workspace, and the grant. Roles have none, since each takes the place of the one before.
type Slot = (String, Option<String>, Option<&'static str>);

impl Roles {
    /// The kinds of event, or their families, that [`Roles::see`] needs.
    pub const TOLD_BY: [&str; 7] = [
        "org.created",
        "member",
        "token",
        "workspace.deleted",
        "break_glass.granted",
        "break_glass.revoked",
        "request.done",
    ];

    /// Takes events oldest first.
    pub fn see(&mut self, event: &AuditEvent) {
        let text = |name| event.text(name).unwrap_or_default().to_owned();
        let (name, workspace) = (text("name"), event.workspace.clone());
        match event.kind.as_str() {
            "request.done" => self.latest_request = Some(event.clone()),
            "org.created" => self.set((text("admin"), None, None), Some("admin"), event),
            "member.invited" => {
                self.end_where(event, |held| held.holder == name);
                self.invited.insert(name.clone());
                self.set((name, detail(event, "in_workspace"), None), event.text("role"), event);
            }
            "member.joined" => {
                self.invited.remove(&name);
                self.held.values_mut().filter(|held| held.holder == name).for_each(|held| held.from = event.at);
            }
            "member.role_set" => self.set((name, workspace, None), event.text("after"), event),
            "member.state_access_set" => {
                self.set((name, None, Some(RAW_STATE)), event.has("allowed").then_some(RAW_STATE), event);
            }
            "member.removed" => self.end_where(event, |held| held.holder == name),
            "token.created" => self.set((format!("token:{name}"), None, None), event.text("role"), event),
            "token.revoked" => self.set((format!("token:{name}"), None, None), None, event),
            "break_glass.granted" => self.set((name, workspace, Some(BREAK_GLASS)), Some(BREAK_GLASS), event),
            "break_glass.revoked" => self.set((name, workspace, Some(BREAK_GLASS)), None, event),
            "workspace.deleted" => self.end_where(event, |held| held.workspace == workspace),
            _ => {}
        }
    }

    /// By holder, and then newest first. For a workspace, the roles in the whole organization count too.
    pub fn during(self, period: Period, workspace: Option<&str>) -> Vec<RoleHeld> {
        let held = self.held.into_values().filter(|held| !self.invited.contains(&held.holder));
        let reaches =
            |held: &RoleHeld| held.workspace.as_deref().zip(workspace).is_none_or(|(own, asked)| own == asked);
        let mut rows: Vec<RoleHeld> = self
            .ended
            .into_iter()
            .chain(held)
            .filter(|held| period.overlaps(held.from, held.until) && reaches(held))
            .collect();
        rows.sort_by(|one, other| one.holder.cmp(&other.holder).then(other.from.cmp(&one.from)));
        rows
    }

    fn set(&mut self, slot: Slot, role: Option<&str>, event: &AuditEvent) {
        if self.held.get(&slot).map(|held| held.role.as_str()) == role {
            return;
        }
        self.end(&slot, event);
        if let Some(role) = role {
            let held = RoleHeld {
                holder: slot.0.clone(),
                role: role.to_owned(),
                workspace: slot.1.clone(),
                from: event.at,
                until: None,
                granted_by: event.actor.clone(),
                ended_by: None,
                requested_by: self.requester(event),
                end_requested_by: None,
            };
            self.held.insert(slot, held);
        }
    }

    fn end_where(&mut self, event: &AuditEvent, ends: impl Fn(&RoleHeld) -> bool) {
        let slots: Vec<Slot> = self.held.iter().filter(|(_, held)| ends(held)).map(|(slot, _)| slot.clone()).collect();
        slots.iter().for_each(|slot| self.end(slot, event));
    }

    fn end(&mut self, slot: &Slot, event: &AuditEvent) {
        if let Some(held) = self.held.remove(slot).filter(|held| !self.invited.contains(&held.holder)) {
            let (ended_by, end_requested_by) = (Some(event.actor.clone()), self.requester(event));
            self.ended.push(RoleHeld { until: Some(event.at), ended_by, end_requested_by, ..held });
        }
    }

    /// A request is closed right before it is carried out, in one transaction, whose events share their time and actor.
    fn requester(&self, event: &AuditEvent) -> Option<String> {
        let request = self.latest_request.as_ref().filter(|done| done.at == event.at && done.actor == event.actor)?;
        detail(request, "requested_by")
    }
}
