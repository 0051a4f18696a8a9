//! A run's review, with who has signed what.

use std::collections::HashMap;

use interlock_protocol::api::{RunStatus, SignedItem};
use interlock_review::{Review, outline};

use crate::output::{Page, Tone, format};
use crate::review::View;

pub fn describe(page: &mut Page, review: &Review, items: &[SignedItem], status: RunStatus) {
    let by_id: HashMap<&str, &SignedItem> = items.iter().map(|signed| (signed.item.id.as_str(), signed)).collect();
    let view = View {
        review,
        in_full: false,
        where_in_full: "The run's page shows every value.",
        all_signed: !items.is_empty() && items.iter().all(|item| item.signed),
        signatures: &|page, id| by_id.get(id).into_iter().for_each(|item| signatures(page, item, status)),
    };
    page.gap();
    page.line(Tone::Strong.of(format!("This plan {}", outline::headline(review))));
    view.parts().for_each(|part| page.append(part));
}

fn signatures(page: &mut Page, item: &SignedItem, status: RunStatus) {
    for signature in &item.signatures {
        let basis = signature.basis.remark().map(|remark| format!(", {remark}")).unwrap_or_default();
        let reason = signature.reason.as_ref().map(|reason| format!(": {reason}"));
        let when = format!("{basis}, at {}", format::time(signature.at));
        let lapsed = (!signature.counts).then(|| Tone::Caution.of(" (lapsed)"));
        page.line(Tone::Good.of(format!("Signed by {}", signature.by)) + lapsed + when + reason);
    }
    if !item.signed {
        let lack = match (status, item.needs) {
            (RunStatus::AwaitingApproval, 0 | 1) => Tone::Caution.of("Unsigned"),
            (RunStatus::AwaitingApproval, needs) => {
                Tone::Caution.of(format!("Has {} of {needs} signatures", item.counted))
            }
            (RunStatus::Blocked, _) => Tone::Plain.of("Cannot be signed, as the run is blocked"),
            _ => Tone::Plain.of("Not signed"),
        };
        page.line(lack + Tone::Faint.of(format!(" (item {})", item.item.id)));
    }
}
