//! A cron expression in a time zone.

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};

use super::Past;

const MAX_CRON_BYTES: usize = 200;
/// Workspaces that share a schedule start within this time after it, or before its next time if that comes sooner.
const WIDEST_SPREAD: TimeDelta = TimeDelta::hours(1);
/// So many of a schedule's times tell how dense it is.
const TIMES_SAMPLED: usize = 200;
const DAY: TimeDelta = TimeDelta::days(1);

/// The schedule to suggest, to one with more checks a day than this, after so long without drift.
const SLOWER: [(&str, f64, TimeDelta); 2] =
    [("0 3 * * *", 1.5, TimeDelta::days(14)), ("0 3 * * 1", 0.3, TimeDelta::days(60))];

#[derive(Debug, Clone)]
pub struct Schedule {
    cron: Cron,
    text: String,
    zone: Tz,
    spread: TimeDelta,
    per_day: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error(
        "The schedule {given:?} cannot be used: {why}. Give five fields for minute, hour, day, month and weekday, such as '0 3 * * *' for every night at three, or '0 8-18 * * 1-5' for every hour of a working day."
    )]
    Cron { given: String, why: String },
    #[error("There is no time zone {0:?}. Give a name such as Europe/Berlin, America/New_York or UTC.")]
    Zone(String),
}

impl Schedule {
    pub fn parse(cron: &str, zone: &str) -> Result<Schedule, ScheduleError> {
        let text = cron.split_whitespace().collect::<Vec<_>>().join(" ");
        let refuse = |why: &str| ScheduleError::Cron { given: format!("{text:.60}"), why: why.to_owned() };
        if text.len() > MAX_CRON_BYTES {
            return Err(refuse("it is too long"));
        }
        if !text.starts_with('@') && text.split(' ').count() != 5 {
            return Err(refuse("it does not have five fields"));
        }
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let parser = parser.fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(&text).map_err(|error| {
            // The library puts the name of its own part first.
            let words = error.to_string();
            refuse(&words.split_once(": ").map_or(&*words, |(_, why)| why).trim_end_matches('.').to_lowercase())
        })?;
        // Sampled from a fixed time, so that every server spreads alike on every day.
        let times: Vec<DateTime<Utc>> = cron.iter_after(DateTime::UNIX_EPOCH).take(TIMES_SAMPLED).collect();
        let [first, .., last] = times[..] else { return Err(refuse("that time never comes")) };
        let spread = times.windows(2).map(|pair| pair[1] - pair[0]).fold(WIDEST_SPREAD, TimeDelta::min);
        let per_day = per_day(&cron).unwrap_or((times.len() - 1) as f64 / days(last - first));
        let is_named = |known: &&Tz| known.name().eq_ignore_ascii_case(zone.trim());
        let known = chrono_tz::TZ_VARIANTS.iter().find(is_named);
        let zone = *known.ok_or_else(|| ScheduleError::Zone(format!("{zone:.60}")))?;
        Ok(Schedule { cron, text, zone, spread, per_day })
    }

    pub fn cron(&self) -> &str {
        &self.text
    }

    pub fn zone(&self) -> &'static str {
        self.zone.name()
    }

    pub fn in_words(&self) -> String {
        self.cron.describe()
    }

    /// On average.
    pub fn checks_per_day(&self) -> f64 {
        self.per_day
    }

    /// The first of a workspace's times after `since`. Each workspace keeps its own fixed distance from the schedule's.
    pub fn due_after(&self, workspace: &str, since: DateTime<Utc>) -> Option<DateTime<Utc>> {
        // FNV-1a, which unlike the standard library's hash stays the same in every release.
        let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = i64::from(workspace.bytes().fold(0x811c_9dc5, mix));
        let offset = TimeDelta::seconds(hash % self.spread.num_seconds().max(1));
        let from = DateTime::from_timestamp((since - offset).timestamp(), 0)?.with_timezone(&self.zone);
        Some(self.cron.find_next_occurrence(&from, false).ok()?.to_utc() + offset)
    }
}

/// A cron expression for a workspace that is checked so often, and has long been in sync.
pub fn slower_than(checks_per_day: f64, past: &Past) -> Option<&'static str> {
    let calm = past.checked_at? - past.in_sync_since?;
    let (cron, _, after) = SLOWER.into_iter().find(|(_, above, _)| checks_per_day > *above)?;
    (calm >= after && past.failure.is_none()).then_some(cron)
}

/// Counted over one week, for a schedule whose sampled times may all lie in a busy part of it. None for a rare one.
fn per_day(cron: &Cron) -> Option<f64> {
    let first: DateTime<Utc> = cron.iter_after(DateTime::UNIX_EPOCH).next()?;
    let in_a_week = cron.iter_after(first).take_while(|time| *time <= first + DAY * 7).count();
    (in_a_week > TIMES_SAMPLED / 4).then(|| in_a_week as f64 / 7.0)
}

fn days(span: TimeDelta) -> f64 {
    span.num_seconds() as f64 / DAY.num_seconds() as f64
}
