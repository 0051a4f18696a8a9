//! Times and durations. Pages give times in UTC, as the audit log does.

use askama::Template;
use askama::filters::HtmlSafe;
use chrono::{DateTime, SecondsFormat, Utc};

use super::count;

const UNITS: [(i64, &str); 3] = [(86_400, "day"), (3_600, "hour"), (60, "minute")];

#[derive(Template)]
#[template(ext = "html", source = r#"<time datetime="{{ machine }}" title="{{ exact }}">{{ shown }}</time>"#)]
pub struct Time {
    machine: String,
    exact: String,
    shown: String,
}

impl HtmlSafe for Time {}

pub fn timestamp(at: &DateTime<Utc>) -> Time {
    let exact = at.format("%Y-%m-%d %H:%M:%S UTC").to_string();
    Time { machine: at.to_rfc3339_opts(SecondsFormat::Secs, true), shown: exact.clone(), exact }
}

pub fn relative(at: &DateTime<Utc>) -> Time {
    Time { shown: distance(*at, Utc::now()), ..timestamp(at) }
}

/// In the largest unit that gives it exactly.
pub fn duration(seconds: &u32) -> String {
    let seconds = i64::from(*seconds);
    let unit = UNITS.into_iter().find(|(length, _)| seconds > 0 && seconds % length == 0);
    let (length, name) = unit.unwrap_or((1, "second"));
    count(seconds / length, name)
}

fn distance(at: DateTime<Utc>, now: DateTime<Utc>) -> String {
    let gap = (now - at).abs();
    if gap.num_days() > 30 {
        return at.format("on %Y-%m-%d").to_string();
    }
    let unit = UNITS.into_iter().find(|(length, _)| gap.num_seconds() >= *length);
    match (unit.map(|(length, name)| count(gap.num_seconds() / length, name)), at > now) {
        (Some(amount), true) => format!("in {amount}"),
        (Some(amount), false) => format!("{amount} ago"),
        (None, true) => "within a minute".to_owned(),
        (None, false) => "just now".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn times_read_as_people_say_them() {
        let now: DateTime<Utc> = "2030-03-01T12:00:00Z".parse().unwrap();
        let said = [-5, -60, -7_300, 30, 86_399, -40 * 86_400].map(|gap| distance(now + TimeDelta::seconds(gap), now));
        assert_eq!(
            said,
            ["just now", "1 minute ago", "2 hours ago", "within a minute", "in 23 hours", "on 2030-01-20"]
        );
        assert_eq!([86_400, 5_400, 90].map(|seconds| duration(&seconds)), ["1 day", "90 minutes", "90 seconds"]);
    }
}
