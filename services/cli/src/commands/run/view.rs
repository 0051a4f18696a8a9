//! Runs, for people.

use interlock_protocol::api::{Run, RunDetail, RunKind, RunStatus};
use interlock_review::outcome::{LineOutcome, Progress};

use super::{next, review};
use crate::commands::{freeze, merges};
use crate::output::{Page, Text, Tone, format};

const COMMITS_SHOWN: usize = 10;

pub fn details(detail: RunDetail) -> Page {
    let mut page = Page::saying(headline(&detail.run));
    page.fields(facts(&detail));
    crate::commands::previews::view::origin(&mut page, detail.preview.as_ref());
    trouble(&mut page, &detail);
    page.section(Tone::Strong.of("What the apply did"), |page| outcome(page, &detail.outcome));
    merges::view::describe(&mut page, &detail);
    if let Some(at) = detail.review_expired_at {
        page.line(format!("The review of this preview expired on {}.", at.date_naive()));
    }
    if let Some(review) = &detail.review {
        review::describe(
            &mut page,
            review,
            if detail.preview.is_some() { &[] } else { &detail.items },
            detail.run.status,
        );
    }
    page.section(Tone::Strong.of("Changed files that it uses"), |page| {
        crate::commands::triggers::cause(page, detail.cause.as_ref())
    });
    page.section(Tone::Strong.of("Commits since the last accepted run"), |page| commits(page, &detail));
    next::steps(&mut page, &detail);
    page
}

/// What follows a run's log. After an apply, the review would only push the result off the screen.
pub fn ending(detail: RunDetail) -> Page {
    if detail.outcome.is_empty() {
        return details(detail);
    }
    let mut page = Page::default();
    page.section(Tone::Strong.of("What the apply did"), |page| outcome(page, &detail.outcome));
    page.gap();
    page.append(brief(detail));
    page
}

/// What follows a command that changed the run.
pub fn brief(detail: RunDetail) -> Page {
    let mut page = Page::saying(headline(&detail.run));
    page.fields([
        ("Id", detail.run.id.as_str().into()),
        ("Signed", signed(&detail)),
        ("Page", detail.run.url.as_str().into()),
    ]);
    trouble(&mut page, &detail);
    next::steps(&mut page, &detail);
    page
}

pub fn list(runs: Vec<Run>) -> Page {
    let rows = runs.iter().map(|run| {
        [
            run.number.to_string().into(),
            run.id.as_str().into(),
            status(run.status),
            run.kind.to_string().into(),
            run.summary.map(|plan| format!("+{} ~{} -{}", plan.add, plan.change, plan.destroy)).into(),
            format::time(run.created_at).into(),
            format!("{} {}", format::commit(&run.commit), format::shorten(&run.subject, 40)).into(),
        ]
    });
    Page::list(["#", "ID", "STATUS", "KIND", "PLAN", "STARTED", "COMMIT"], rows, "No runs.")
}

pub fn status(status: RunStatus) -> Text {
    use RunStatus::*;
    let tone = match status {
        Queued | Planning | Approved | Applying => Tone::Plain,
        AwaitingApproval | Stale => Tone::Caution,
        Applied | NoChanges | Planned => Tone::Good,
        Rejected | Superseded | Cancelled => Tone::Faint,
        Blocked | Failed | Interrupted => Tone::Danger,
    };
    tone.of(format::words(status))
}

fn headline(run: &Run) -> Text {
    let kind = match run.kind {
        RunKind::Tracked => Tone::Strong.of("Run"),
        RunKind::Destroy => Tone::Danger.of("Destroy run"),
        RunKind::Refresh => Tone::Strong.of("Refresh run"),
        RunKind::Preview => Tone::Strong.of("Preview"),
        RunKind::Drift => Tone::Strong.of("Drift check"),
    };
    kind + Tone::Strong.of(format!(" #{} of {}: ", run.number, run.workspace)) + status(run.status)
}

fn facts(detail: &RunDetail) -> [(&'static str, Text); 17] {
    let run = &detail.run;
    let plan = run.summary.map(|plan| {
        let tone = if plan.destroy > 0 { Tone::Danger } else { Tone::Plain };
        Text::from(format!("{} to add, {} to change, ", plan.add, plan.change))
            + tone.of(format!("{} to destroy", plan.destroy))
    });
    let last_heard =
        detail.last_heartbeat_at.filter(|_| matches!(run.status, RunStatus::Applying | RunStatus::Interrupted));
    [
        ("Id", run.id.as_str().into()),
        ("Commit", format!("{} {}", format::commit(&run.commit), run.subject).into()),
        ("Author", run.author.as_str().into()),
        ("Started", format!("{} ({})", format::time(run.created_at), run.trigger).into()),
        ("Order skipped by", detail.order.skipped_by.as_deref().into()),
        ("Replace", run.options.replace.join(", ").into()),
        ("Target", run.options.target.join(", ").into()),
        ("Outcome", detail.check.as_ref().and_then(|check| check.outcome).map(format::words).into()),
        ("Plan", plan.into()),
        ("Engine", detail.engine.as_deref().into()),
        ("Why that one", detail.engine_reason.as_deref().into()),
        ("Digest", run.digest.as_deref().into()),
        ("Expires", detail.expires_at.filter(|_| run.status.is_before_apply()).map(format::time).into()),
        ("Approved by", run.approved_by.as_deref().into()),
        ("Runner heard", last_heard.map(|at| at.format("%Y-%m-%d %H:%M:%S UTC").to_string()).into()),
        ("Trace", run.trace_id.as_deref().into()),
        ("Page", run.url.as_str().into()),
    ]
}

fn signed(detail: &RunDetail) -> Text {
    let signed = detail.items.iter().filter(|item| item.signed).count();
    (!detail.items.is_empty()).then(|| format!("{signed} of {}", format::count(detail.items.len(), "item"))).into()
}

fn trouble(page: &mut Page, detail: &RunDetail) {
    // A blocked run's error is its findings, which the review shows.
    let error = detail.run.error.as_deref().filter(|_| detail.run.status != RunStatus::Blocked).unwrap_or_default();
    page.section(Tone::Strong.of("Why it ended"), |page| page.paragraph(Tone::Plain, error));
    if let Some(waiting) = &detail.waiting {
        page.gap();
        page.paragraph(if detail.settled { Tone::Caution } else { Tone::Plain }, waiting);
    }
    if detail.run.status == RunStatus::AwaitingApproval {
        detail.freezes.iter().for_each(|one| freeze::describe(page, one));
    }
    if let Some(reservation) = detail.reservation.as_ref().filter(|reservation| reservation.run == detail.run.id) {
        freeze::describe_reservation(page, reservation);
    }
    for caution in [&detail.merges.notice, &detail.shortage].into_iter().flatten() {
        page.gap();
        page.paragraph(Tone::Caution, caution);
    }
    if detail.you.break_glass {
        page.gap();
        page.line(Tone::Danger.of("Your break-glass is open here. Signing or approving uses it where that is needed."));
    }
}

/// What is not done comes first.
fn outcome(page: &mut Page, lines: &[LineOutcome]) {
    let order = [
        (Progress::Unknown, Tone::Danger),
        (Progress::Failed, Tone::Danger),
        (Progress::NotStarted, Tone::Caution),
        (Progress::Done, Tone::Good),
    ];
    page.columns(order.into_iter().flat_map(|(progress, tone)| {
        lines.iter().filter(move |line| line.progress == progress).map(move |line| {
            let effects = line.effects.iter().map(|effect| match &effect.real_id {
                Some(real_id) => format!("{} {real_id}", effect.kind),
                None => effect.kind.to_string(),
            });
            let effects = effects.collect::<Vec<_>>().join(", ");
            [tone.of(format::words(progress)), line.address.as_str().into(), Tone::Faint.of(effects)]
        })
    }));
}

/// A single commit that somebody here made is already at the top.
fn commits(page: &mut Page, detail: &RunDetail) {
    if detail.commits.len() > 1 {
        page.columns(detail.commits.iter().take(COMMITS_SHOWN).map(|commit| {
            [format::commit(&commit.id).into(), commit.author.as_str().into(), commit.subject.as_str().into()]
        }));
    }
    if detail.commits.len() > COMMITS_SHOWN {
        page.line(Tone::Faint.of("The run's page lists earlier ones."));
    }
    if !detail.unknown_pushers.is_empty() && !detail.items.is_empty() {
        page.line(Tone::Caution.of(format!(
            "The pusher {} matches nobody here. If that is an approver, add the address with `interlock user emails`.",
            detail.unknown_pushers.join(", ")
        )));
    }
    if !detail.unattributed.is_empty() && !detail.items.is_empty() {
        let hashes: Vec<String> = detail.unattributed.iter().map(|hash| format::commit(hash)).collect();
        page.line(Tone::Caution.of(format!(
            "Nobody here is known as the author or pusher of {}, so Interlock cannot keep them from signing.",
            format::shorten(&hashes.join(", "), 10 * COMMITS_SHOWN)
        )));
    }
}
