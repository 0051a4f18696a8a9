//! A range of dates, as people type it.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

/// Either end may be open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Period {
    pub start: Option<DateTime<Utc>>,
    /// The first instant that is left out.
    pub end: Option<DateTime<Utc>>,
}

#[derive(Debug, thiserror::Error)]
pub enum PeriodError {
    #[error(
        "{0:?} is not a date. Give year, month and day, such as 2030-01-31, or a time such as 2030-01-31T17:30:00Z."
    )]
    NotADate(String),
    #[error("The range ends before it begins. Swap its two dates.")]
    Backwards,
}

impl Period {
    /// A day stands for all of it, at either end. Without an offset, a day or a time is in UTC.
    pub fn parse(since: Option<&str>, until: Option<&str>) -> Result<Period, PeriodError> {
        let period = Period { start: instant(since, TimeDelta::zero())?, end: instant(until, TimeDelta::days(1))? };
        match period.start.zip(period.end) {
            Some((start, end)) if end <= start => Err(PeriodError::Backwards),
            _ => Ok(period),
        }
    }

    pub fn contains(&self, at: DateTime<Utc>) -> bool {
        self.overlaps(at, Some(at))
    }

    pub fn overlaps(&self, from: DateTime<Utc>, to: Option<DateTime<Utc>>) -> bool {
        self.end.is_none_or(|end| from < end) && self.start.zip(to).is_none_or(|(start, to)| start <= to)
    }
}

fn instant(text: Option<&str>, into_the_day: TimeDelta) -> Result<Option<DateTime<Utc>>, PeriodError> {
    let Some(given) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    let text = given.trim_end_matches(" UTC").replacen(' ', "T", 1);
    let day = || Some(NaiveDate::parse_from_str(&text, "%F").ok()?.and_time(NaiveTime::MIN) + into_the_day);
    let time =
        || ["%FT%T%.f", "%FT%R", "%FT%RZ"].iter().find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok());
    // `01-02-03` would otherwise be a day of the year 1.
    let has_year = given.find('-') == Some(4) && given.starts_with(|c: char| c.is_ascii_digit());
    let read = has_year.then(|| text.parse().ok().or_else(|| day().or_else(time).map(|time| time.and_utc())));
    read.flatten().map(Some).ok_or_else(|| PeriodError::NotADate(given.to_owned()))
}
