//! Which events are exceptions.

use super::detail;
use crate::api::{AuditEvent, ExceptionKind, ReportedException};

/// The caller leaves out those that never took effect: see [`super::Fates::took_effect`].
pub fn exception(event: &AuditEvent) -> Option<ReportedException> {
    let (kind, what) = classify(event)?;
    let actor = Some(event.actor.clone()).filter(|actor| !actor.starts_with("system:"));
    let (person, second_person) = match detail(event, "requested_by") {
        Some(requester) => (Some(requester), actor.filter(|_| !event.has("acted_alone"))),
        None => (actor.or_else(|| detail(event, "name")), None),
    };
    Some(ReportedException {
        seq: event.seq,
        at: event.at,
        kind,
        what,
        person,
        second_person,
        workspace: event.workspace.clone(),
        run: event.run.clone(),
        address: event.address.clone(),
        reason: detail(event, "reason").or_else(|| detail(event, "note")),
    })
}

/// Stored pages of the store's `Lane::Exceptions` list what this admits. When it admits more, give that lane a new key.
fn classify(event: &AuditEvent) -> Option<(ExceptionKind, String)> {
    use ExceptionKind::*;
    let text = |name| event.text(name).unwrap_or_default();
    let signed = |how| format!("Signed {} {how}", text("item_kind"));
    Some(match event.kind.as_str() {
        "run.signed" => match text("basis") {
            "acted_alone" => (ActedAlone, signed("as the only approver")),
            "self_sign_off" => (SelfSignOff, signed("in their own change, as the workspace allows")),
            "one_of_two" => {
                (SelfSignOff, signed("in their own change, as one of two, since every approver had a part"))
            }
            "authors_unknown" => {
                (SelfSignOff, signed("in what may be their own change, as the forge had named no authors"))
            }
            "break_glass" => (BreakGlass, signed("under break-glass")),
            _ => return None,
        },
        "request.done" => {
            let kind = match text("change") {
                "force_unlock" => ForceUnlock,
                "push_state" | "restore_state" | "adopt_candidate" | "accept_state" => StateReplaced,
                _ if event.has("break_glass") => BreakGlass,
                // `freeze.lifted` follows, and is its row.
                "lift_freeze" => return None,
                _ if event.has("acted_alone") => ActedAlone,
                _ => return None,
            };
            let how = match (event.has("break_glass"), event.has("acted_alone")) {
                _ if matches!(kind, BreakGlass | ActedAlone) => "",
                (true, _) => " (under break-glass)",
                (false, true) => " (acted alone)",
                (false, false) => "",
            };
            (kind, format!("{}{how}", text("summary")))
        }
        "run.exempted" => (Exemption, format!("Needed no signature, by the exemption {}", text("pattern"))),
        "break_glass.opened" => (BreakGlass, "Broke the glass".to_owned()),
        "break_glass.reviewed" => (BreakGlass, format!("Reviewed the break-glass of {}", text("name"))),
        "freeze.passed" => (BreakGlass, "Let a run pass a freeze".to_owned()),
        "freeze.lifted" => {
            let of_label = event.text("label").map(|label| format!(" of the label {label}")).unwrap_or_default();
            let how = if event.has("acted_alone") { " (acted alone)" } else { "" };
            (FreezeLifted, format!("Lifted a freeze{of_label} before its end{how}"))
        }
        "stream.removed" => (StreamRemoved, format!("Removed the audit stream {} to {}", text("name"), text("target"))),
        "run.interrupted" | "run.outcome_unreadable" => {
            (OutcomeUnknown, "What this apply did is not fully known, so its changes may not all be listed".to_owned())
        }
        _ => return None,
    })
}
