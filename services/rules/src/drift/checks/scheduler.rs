//! Which checks to queue now. Nothing is stored but when each workspace was last checked, so a restart loses nothing,
//! and any number of missed times make one check.

use chrono::{DateTime, TimeDelta, Utc};

use super::{CheckCause, Past, Schedule};

/// After one setback. It doubles with each further one.
const FIRST_PAUSE: TimeDelta = TimeDelta::minutes(15);
const LONGEST_PAUSE: TimeDelta = TimeDelta::hours(24);
const AFTER_AN_OVERLAP: TimeDelta = TimeDelta::minutes(5);
/// A queued check that no runner has taken by then stops counting, so that one idle pool cannot starve the others.
const COUNTS_WHILE_QUEUED: TimeDelta = TimeDelta::minutes(1);
const OVERDUE_GRACE: TimeDelta = TimeDelta::hours(1);
const OVERDUE_WITHOUT_SCHEDULE: TimeDelta = TimeDelta::days(7);

/// A schedule that reaches a workspace.
#[derive(Debug, Clone, Copy)]
pub struct Timetable<'a> {
    pub schedule: &'a Schedule,
    /// Its times before this do not count.
    pub since: DateTime<Utc>,
}

/// A workspace that has a schedule and an accepted run.
#[derive(Debug, Clone)]
pub struct Candidate<'a> {
    pub workspace: &'a str,
    pub org: &'a str,
    pub timetables: Vec<Timetable<'a>>,
    pub past: Option<Past>,
    /// Its check stays due until the apply has ended.
    pub is_applying: bool,
}

/// A check that is queued or planning.
#[derive(Debug, Clone, Copy)]
pub struct OpenCheck<'a> {
    pub workspace: &'a str,
    pub org: &'a str,
    pub queued_at: DateTime<Utc>,
    pub has_started: bool,
}

/// The workspaces to check now, those that have waited longest first, so that at most `at_once` checks are under way.
pub fn choose<'a>(
    candidates: &[Candidate<'a>],
    open: &[OpenCheck<'a>],
    at_once: usize,
    now: DateTime<Utc>,
) -> Vec<&'a str> {
    let counted = open.iter().filter(|check| check.has_started || now - check.queued_at < COUNTS_WHILE_QUEUED);
    let mut busy_orgs: Vec<&str> = counted.map(|check| check.org).collect();
    // An account's limits are shared, so an organization that was just throttled checks one workspace at a time.
    let was_throttled = |(at, cause): (DateTime<Utc>, _)| cause == CheckCause::Throttled && now - at < FIRST_PAUSE;
    let throttled = candidates.iter().filter(|one| one.past.and_then(|past| past.failure).is_some_and(was_throttled));
    let throttled_orgs: Vec<&str> = throttled.map(|one| one.org).collect();

    let is_free = |one: &&Candidate| !one.is_applying && open.iter().all(|check| check.workspace != one.workspace);
    let with_time =
        |one: &'_ Candidate<'a>| Some((next_due(one.workspace, &one.timetables, one.past)?, one.workspace, one.org));
    let mut due: Vec<_> = candidates.iter().filter(is_free).filter_map(with_time).filter(|due| due.0 <= now).collect();
    due.sort_unstable();

    let mut chosen = Vec::new();
    for (_, workspace, org) in due {
        if busy_orgs.len() < at_once && !(throttled_orgs.contains(&org) && busy_orgs.contains(&org)) {
            busy_orgs.push(org);
            chosen.push(workspace);
        }
    }
    chosen
}

/// It lies in the past while the check waits for its turn.
pub fn next_due(workspace: &str, timetables: &[Timetable], past: Option<Past>) -> Option<DateTime<Utc>> {
    let due = first_after(workspace, timetables, past.map(|past| past.queued_at))?;
    let Some(Past { failure: Some((ended, cause)), setbacks, queued_at, .. }) = past else { return Some(due) };
    Some(match cause {
        CheckCause::OverlappedApply if queued_at <= ended => due.min(ended + AFTER_AN_OVERLAP),
        _ if cause.is_setback() => due.max(ended + LONGEST_PAUSE.min(FIRST_PAUSE * (1 << (setbacks - 1).clamp(0, 10)))),
        _ => due,
    })
}

/// Two scheduled checks in a row gave no result, or a week has passed where there is no schedule.
pub fn is_overdue(workspace: &str, timetables: &[Timetable], past: Option<Past>, now: DateTime<Utc>) -> bool {
    let checked_at = past.and_then(|past| past.checked_at);
    let second = first_after(workspace, timetables, checked_at)
        .and_then(|first| first_after(workspace, timetables, Some(first)));
    match second {
        Some(second) => now > second + OVERDUE_GRACE,
        None => checked_at.is_some_and(|at| now - at > OVERDUE_WITHOUT_SCHEDULE),
    }
}

fn first_after(workspace: &str, timetables: &[Timetable], after: Option<DateTime<Utc>>) -> Option<DateTime<Utc>> {
    let due = |one: &Timetable| one.schedule.due_after(workspace, after.map_or(one.since, |at| at.max(one.since)));
    timetables.iter().filter_map(due).min()
}
