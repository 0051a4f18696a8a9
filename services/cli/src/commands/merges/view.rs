//! The pull requests behind a run, and how its plan differs from their preview.

use interlock_protocol::api::RunDetail;
use interlock_protocol::api::merges::AgainstPreview;

use crate::output::{Page, Tone};

const PULLS_SHOWN: usize = 10;
/// Every surprise is shown, however many there are.
const OTHER_DIFFERENCES_SHOWN: usize = 20;

pub fn describe(page: &mut Page, detail: &RunDetail) {
    let merges = &detail.merges;
    page.section(Tone::Strong.of("Pull requests"), |page| {
        for pull in merges.pull_requests.iter().take(PULLS_SHOWN) {
            page.line(format!("#{} {}", pull.number, pull.title));
            page.indented(|page| {
                page.line(Tone::Faint.of(pull.people()));
                page.line(Tone::Faint.of(&pull.url));
            });
        }
        if merges.pull_requests.len() > PULLS_SHOWN {
            page.line(Tone::Faint.of("The run's page lists earlier ones."));
        }
        if !merges.unknown_accounts.is_empty() && !detail.items.is_empty() {
            page.line(Tone::Caution.of(format!(
                "The author {} is tied to nobody here. If that is an approver, use `interlock forge-account tie`.",
                merges.unknown_accounts.join(", ")
            )));
        }
    });
    if let Some(against) = &merges.against_preview {
        let heading = format!("Against the preview of #{}", against.pull_request);
        page.section(Tone::Strong.of(heading), |page| differences(page, against));
    }
}

fn differences(page: &mut Page, against: &AgainstPreview) {
    page.line(if against.surprises > 0 { Tone::Danger } else { Tone::Plain }.of(&against.summary));
    if against.is_of_earlier_push {
        page.line(Tone::Caution.of("The preview is of an earlier push: no later one finished."));
    }
    let shown = against.surprises + OTHER_DIFFERENCES_SHOWN;
    for (at, difference) in against.differences.iter().take(shown).enumerate() {
        let tone = if at < against.surprises { Tone::Danger } else { Tone::Plain };
        let how = tone.of(format!("{:<10}", difference.how.to_string()));
        page.line(how + format!("{} ", difference.kind) + difference.address.as_deref());
        page.indented(|page| difference.details.iter().for_each(|detail| page.line(Tone::Faint.of(detail))));
    }
    if against.differences.len() > shown {
        page.line(Tone::Faint.of(format!("and {} more, which --json lists", against.differences.len() - shown)));
    }
}
