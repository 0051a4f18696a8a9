use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::CheckCause::*;
use super::*;

const MINUTE: TimeDelta = TimeDelta::minutes(1);

fn at(time: &str) -> DateTime<Utc> {
    format!("{time}:00Z").parse().unwrap()
}

fn candidate<'a>(workspace: &'a str, schedule: &'a Schedule, since: &str) -> Candidate<'a> {
    let timetables = vec![Timetable { schedule, since: at(since) }];
    Candidate { workspace, org: "org", timetables, past: None, is_applying: false }
}

fn ended(past: Option<Past>, drifted: Result<bool, CheckCause>, at: DateTime<Utc>) -> Option<Past> {
    let past = Past { queued_at: at, ..past.unwrap_or(Past::beginning(at)) };
    Some(past.after(Ending { drifted, at, millis: Some(1000) }))
}

/// Moves the clock minute by minute, as a server that is up would see it, and gives the times of the checks.
fn run(one: &mut Candidate, from: &str, until: &str, result: Result<bool, CheckCause>) -> Vec<DateTime<Utc>> {
    let clock = std::iter::successors(Some(at(from)), |now| Some(*now + MINUTE)).take_while(|now| *now < at(until));
    let mut times = Vec::new();
    for now in clock {
        if !choose(std::slice::from_ref(one), &[], 1, now).is_empty() {
            one.past = ended(one.past, result, now);
            times.push(now);
        }
    }
    times
}

fn gaps_in_minutes(times: &[DateTime<Utc>]) -> Vec<i64> {
    times.windows(2).map(|pair| (pair[1] - pair[0]).num_minutes()).collect()
}

#[test]
fn a_nightly_check_runs_once_on_the_nights_when_clocks_change() {
    // In Berlin, 02:30 does not exist on 31 March 2030, and comes twice on 27 October.
    let nightly = Schedule::parse("30 2 * * *", "europe/berlin").unwrap();
    for (from, until, gaps) in [
        ("2030-03-29T12:00", "2030-04-01T12:00", [23 * 60 + 30, 23 * 60 + 30]),
        ("2030-10-25T12:00", "2030-10-28T12:00", [24 * 60, 25 * 60]),
    ] {
        for workspace in ["ws-a", "ws-b", "ws-c", "ws-d"] {
            let times = run(&mut candidate(workspace, &nightly, from), from, until, Ok(false));
            assert_eq!(gaps_in_minutes(&times), gaps, "{workspace} from {from}");
        }
    }
}

#[test]
fn an_hourly_check_keeps_its_pace_when_clocks_change() {
    let hourly = Schedule::parse("@hourly", "Europe/Berlin").unwrap();
    for (from, until) in [("2030-03-30T22:00", "2030-03-31T04:00"), ("2030-10-26T22:00", "2030-10-27T04:00")] {
        let times = run(&mut candidate("ws-a", &hourly, from), from, until, Ok(false));
        assert_eq!(gaps_in_minutes(&times), [60; 5], "from {from}");
    }
}

#[test]
fn checks_missed_while_the_server_was_down_run_once() {
    let hourly = Schedule::parse("0 * * * *", "UTC").unwrap();
    let mut one = candidate("ws-a", &hourly, "2030-01-01T00:00");
    let before = run(&mut one, "2030-01-01T00:00", "2030-01-01T02:00", Ok(false));
    assert_eq!(before.len(), 2);
    let after = run(&mut one, "2030-01-04T00:00", "2030-01-04T02:00", Ok(false));
    let three_days = TimeDelta::days(3);
    assert_eq!(after, [at("2030-01-04T00:00"), before[0] + three_days, before[1] + three_days]);
    assert!(run(&mut one, "2030-01-04T00:00", "2030-01-04T02:00", Ok(false)).is_empty(), "the clock was set back");
}

#[test]
fn a_thousand_workspaces_spread_over_the_hour_and_start_a_few_at_a_time() {
    let nightly = Schedule::parse("0 3 * * *", "UTC").unwrap();
    let names: Vec<String> = (0..1000).map(|number| format!("ws-{number:04x}")).collect();
    let mut all: Vec<Candidate> = names.iter().map(|name| candidate(name, &nightly, "2030-01-01T00:00")).collect();
    let due = |one: &Candidate| next_due(one.workspace, &one.timetables, None).unwrap();
    let minutes: BTreeSet<i64> = all.iter().map(|one| (due(one) - at("2030-01-01T03:00")).num_minutes()).collect();
    assert_eq!(minutes, (0..60).collect());

    let now = at("2030-01-01T09:00");
    all.sort_by_key(|one| (due(one), one.workspace));
    let [first, second, third] = [0, 1, 2].map(|place| all[place].workspace);
    assert_eq!(choose(&all, &[], 2, now), [first, second]);
    let open = OpenCheck { workspace: first, org: "org", queued_at: now, has_started: false };
    assert_eq!(choose(&all, &[open], 2, now), [second]);
    assert_eq!(choose(&all, &[open], 2, now + MINUTE), [second, third], "no runner takes the first");
    assert_eq!(choose(&all, &[OpenCheck { has_started: true, ..open }], 2, now + MINUTE), [second]);
    all[0].is_applying = true;
    assert_eq!(choose(&all, &[], 2, now), [second, third]);
    all[0].past = ended(None, Err(Throttled), now);
    all[2].org = "other";
    assert_eq!(choose(&all, &[], 4, now), [second, third], "one at a time where the cloud throttles");
    assert_eq!(choose(&all, &[], 4, now + MINUTE * 15).len(), 4);
}

#[test]
fn throttled_checks_back_off_until_one_gets_through() {
    let often = Schedule::parse("*/5 * * * *", "UTC").unwrap();
    let mut one = candidate("ws-a", &often, "2030-01-01T00:00");
    let times = run(&mut one, "2030-01-01T00:00", "2030-01-04T09:00", Err(Throttled));
    assert_eq!(gaps_in_minutes(&times), [15, 30, 60, 120, 240, 480, 960, 1440, 1440]);
    let times = run(&mut one, "2030-01-04T09:00", "2030-01-05T09:00", Ok(false));
    assert_eq!(gaps_in_minutes(&times).last(), Some(&5));
}

#[test]
fn a_check_that_overlapped_an_apply_is_repeated_soon() {
    let nightly = Schedule::parse("0 3 * * *", "UTC").unwrap();
    let mut one = candidate("ws-a", &nightly, "2030-01-01T00:00");
    one.past = ended(None, Err(OverlappedApply), at("2030-01-01T12:00"));
    assert_eq!(run(&mut one, "2030-01-01T12:00", "2030-01-02T00:00", Ok(false)), [at("2030-01-01T12:05")]);
}

#[test]
fn failing_checks_leave_a_workspace_overdue() {
    let nightly = Schedule::parse("0 3 * * *", "UTC").unwrap();
    let mut one = candidate("ws-a", &nightly, "2030-01-01T00:00");
    run(&mut one, "2030-01-01T00:00", "2030-01-02T00:00", Ok(false));
    run(&mut one, "2030-01-02T00:00", "2030-01-04T00:00", Err(Denied));
    let overdue = |timetables, now| is_overdue("ws-a", timetables, one.past, at(now));
    assert!(!overdue(&one.timetables, "2030-01-03T02:00") && overdue(&one.timetables, "2030-01-03T05:01"));
    assert!(!overdue(&[], "2030-01-07T00:00") && overdue(&[], "2030-01-09T00:00"));
    assert!(is_overdue("ws-a", &one.timetables, None, at("2030-01-02T05:01")));
}

#[test]
fn a_slower_schedule_is_suggested_after_a_long_calm() {
    let rate = |cron| Schedule::parse(cron, "UTC").unwrap().checks_per_day();
    let rates = ["@hourly", "0 3 * * *", "0 3 * * 1", "* 9 * * 1", "0 3 1 * *"].map(rate);
    assert_eq!(rates.map(|rate| (rate * 7.0).round()), [168.0, 7.0, 1.0, 60.0, 0.0]);
    let calm_until = |time| ended(ended(None, Ok(false), at("2030-01-01T00:00")), Ok(false), at(time)).unwrap();
    let (short, long) = (calm_until("2030-01-16T00:00"), calm_until("2030-04-01T00:00"));
    assert_eq!([24.0, 1.0].map(|rate| slower_than(rate, &short)), [Some("0 3 * * *"), None]);
    assert_eq!([1.0, 1.0 / 7.0].map(|rate| slower_than(rate, &long)), [Some("0 3 * * 1"), None]);
    assert_eq!(slower_than(24.0, &ended(Some(long), Ok(true), at("2030-04-02T00:00")).unwrap()), None);
}

#[test]
fn an_invalid_schedule_is_refused_with_an_example() {
    for cron in ["", "nightly", "61 * * * *", "* * * * * *", "0 3 30 2 *", "*/0 * * * *", "@reboot", "é * * * *"] {
        let message = Schedule::parse(cron, "UTC").expect_err(cron).to_string();
        assert!(message.contains("such as '0 3 * * *'"), "{message}");
    }
    assert!(Schedule::parse("0 3 * * *", "Berlin").unwrap_err().to_string().contains("Europe/Berlin"));
    assert_eq!(Schedule::parse(" 0\t3  * * MON\r\n", " utc ").unwrap().cron(), "0 3 * * MON");
}

#[test]
fn errors_of_the_aws_provider_name_their_cause() {
    // What version 6.46 wrote when a mock answered in its place.
    let of = |rest| CheckCause::of_error(&format!("reading IAM User (x): operation error IAM: GetUser, {rest}"));
    let answered = |rest| of(format!("https response error StatusCode: {rest}"));
    assert_eq!(answered("403, RequestID: , api error AccessDenied: User is not authorized to perform this"), Denied);
    assert_eq!(answered("403, RequestID: , api error UnknownError: UnknownError"), Denied);
    assert_eq!(answered("403, RequestID: , api error ExpiredToken: The security token"), CredentialsExpired);
    assert_eq!(answered("429, RequestID: , api error UnknownError: UnknownError"), Throttled);
    assert_eq!(answered("429, RequestID: , api error ThrottlingException: Rate exceeded"), Throttled);
    assert_eq!(answered("0, RequestID: , request send failed, Post \"http://127.0.0.1:40301/\": EOF"), Unreachable);
}

#[test]
fn other_errors_are_read_by_their_codes_and_never_by_a_bare_number() {
    for (error, cause) in [
        ("googleapi: Error 403: over quota, rateLimitExceeded", Throttled),
        ("googleapi: Error 401: no credentials", Denied),
        ("StatusCode=401 Code=\"ExpiredAuthenticationToken\"", CredentialsExpired),
        ("unexpected status\n  403 with an error", Denied),
        ("Unsupported argument, on main.tf line 403", Other),
        ("reading i-0429 failed with status 4031", Other),
    ] {
        assert_eq!(CheckCause::of_error(error), cause, "{error}");
    }
}

#[test]
fn a_bucket_counts_as_deleted_only_if_its_settings_went_with_it() {
    assert_eq!(CheckCause::of_vanished(&["aws_sqs_queue", "aws_s3_bucket"]), Some(DoubtfulDeletion));
    assert_eq!(CheckCause::of_vanished(&["aws_s3_bucket", "aws_s3_bucket_versioning"]), None);
    assert_eq!(CheckCause::of_vanished(&["aws_sqs_queue"]), None);
}
