//! Checks and schedules, for people.

use interlock_protocol::api::drift::checks::{
    Check, CheckCause, CheckOutcome, CheckSchedule, DriftCount, DriftStatus, span,
};

use crate::output::{Page, Text, Tone, format};

pub fn checks(checks: Vec<Check>) -> Page {
    let rows = checks.iter().map(|check| {
        [
            check.number.to_string().into(),
            check.run.as_str().into(),
            outcome(check),
            format::time(check.queued_at).into(),
            if check.scheduled { "schedule" } else { "request" }.into(),
            check.seconds.map(span).into(),
        ]
    });
    Page::list(["#", "RUN", "OUTCOME", "QUEUED", "BY", "TOOK"], rows, "No checks.")
}

pub fn statuses(statuses: Vec<DriftStatus>) -> Page {
    let rows = statuses.iter().map(|status| {
        [
            status.workspace.as_str().into(),
            condition(status),
            open(status),
            status.checked_at.map(format::time).into(),
            status.next_check_at.map(format::time).into(),
            status.seconds_per_day.map(span).into(),
        ]
    });
    let mut page =
        Page::list(["WORKSPACE", "STATUS", "OPEN", "LAST RESULT", "NEXT CHECK", "TIME A DAY"], rows, "No workspaces.");
    statuses.iter().for_each(|status| suggest(&mut page, status));
    page
}

pub fn status(status: DriftStatus) -> Page {
    let mut page = Page::saying(Tone::Strong.of(format!("{}: ", status.workspace)) + condition(&status));
    let schedules: Vec<String> =
        status.schedules.iter().map(|one| format!("{} ({})", times(one), scope(one))).collect();
    page.fields([
        ("Open drift", open(&status)),
        ("Drifted since", status.drifted_since.map(format::time).into()),
        ("Last check", status.last_check.as_ref().map(|check| check.run.as_str()).into()),
        ("Last result", status.checked_at.map(format::time).into()),
        ("Schedule", if schedules.is_empty() { "none".into() } else { schedules.join("; ").into() }),
        ("Next check", status.next_check_at.map(format::time).into()),
        ("A check takes", status.typical_seconds.map(span).into()),
        ("Runner time a day", status.seconds_per_day.map(span).into()),
    ]);
    if let Some(message) = status.last_check.as_ref().and_then(|check| check.message.as_ref()) {
        page.gap();
        page.paragraph(Tone::Caution, message);
    } else if status.can_check && (status.overdue || status.applied_since || status.outcome.is_none()) {
        page.step("To check it now:", &["drift", "check", &status.workspace]);
    }
    suggest(&mut page, &status);
    page
}

pub fn schedule(schedule: CheckSchedule) -> Page {
    let mut page = Page::saying(format!("Set the schedule of {}: {}", scope(&schedule), times(&schedule)));
    page.line(schedule.in_words);
    page.line(Tone::Faint.of("Checks are spread over up to an hour after each time."));
    page
}

pub fn schedules(schedules: Vec<CheckSchedule>) -> Page {
    let rows = schedules.iter().map(|schedule| {
        let CheckSchedule { cron, time_zone, set_by, in_words, .. } = schedule;
        [scope(schedule).as_str(), cron, time_zone, set_by, in_words].map(Text::from)
    });
    Page::list(["FOR", "CRON", "TIME ZONE", "BY", "IN WORDS"], rows, "No schedules.")
}

fn suggest(page: &mut Page, status: &DriftStatus) {
    if let Some(cron) = &status.suggested_schedule {
        let purpose = format!("{} has long been in sync. To check it less often:", status.workspace);
        page.step(purpose, &["drift", "schedule", "set", &status.workspace, "--cron", cron]);
    }
}

fn condition(status: &DriftStatus) -> Text {
    let now = |check: &Check| outcome(&Check { outcome: status.condition(), ..check.clone() });
    let last = status.last_check.as_ref().map_or(Tone::Faint.of("never checked"), now);
    let applied = status.applied_since.then(|| Tone::Faint.of(", before its last apply"));
    last + applied + status.overdue.then(|| Tone::Caution.of(", overdue"))
}

fn open(status: &DriftStatus) -> Text {
    let DriftCount { security, quiet, .. } = status.open;
    let total = (status.open.total() > 0).then(|| status.open.total().to_string());
    let security = (security > 0).then(|| Tone::Danger.of(format!(", {security} security")));
    Text::from(total) + security + (quiet > 0).then(|| Tone::Faint.of(format!(", {quiet} quiet")))
}

fn outcome(check: &Check) -> Text {
    let cause =
        check.cause.filter(|cause| *cause != CheckCause::Other).map(|cause| format!(": {}", format::words(cause)));
    match check.outcome {
        Some(CheckOutcome::InSync) => Tone::Good.of("in sync"),
        Some(CheckOutcome::Drifted) => Tone::Caution.of("drifted"),
        Some(CheckOutcome::CouldNotCheck) => Tone::Danger.of("could not check") + cause,
        None if check.ended_at.is_some() => Tone::Faint.of("called off"),
        None => "under way".into(),
    }
}

fn scope(schedule: &CheckSchedule) -> String {
    schedule.workspace.clone().unwrap_or_else(|| format!("label {}", schedule.label.as_deref().unwrap_or_default()))
}

fn times(schedule: &CheckSchedule) -> String {
    format!("{} in {}", schedule.cron, schedule.time_zone)
}
