//! What a failure means.

use chrono::DateTime;

use super::super::answer::Answer;
use super::*;

const NOW: i64 = 1_000_000_000;

fn answer(status: u16, headers: &[(&'static str, &str)], message: &str) -> Answer {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    Answer { call: "GET /user".to_owned(), status, headers, body: json!({"message": message}).to_string().into() }
}

fn wait(status: u16, headers: &[(&'static str, &str)], message: &str) -> Option<u64> {
    answer(status, headers, message).wait(DateTime::from_timestamp(NOW, 0).unwrap()).map(|wait| wait.as_secs())
}

#[test]
fn a_limit_says_how_long_to_wait() {
    let reset = ("x-ratelimit-reset", "1000000900");
    let (spent, left) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-remaining", "12"));
    assert_eq!(wait(403, &[spent, reset], ""), Some(900));
    assert_eq!(wait(403, &[spent, reset, ("date", "Sun, 09 Sep 2001 01:56:40 GMT")], ""), Some(300));
    assert_eq!(wait(403, &[left, reset, ("retry-after", "7")], ""), Some(7));
    assert_eq!(wait(403, &[left, reset], "You have exceeded a secondary rate limit"), Some(60));
    assert_eq!(wait(429, &[("ratelimit-remaining", "0"), ("ratelimit-reset", "1000000030")], ""), Some(30));
    assert_eq!(wait(503, &[("retry-after", "Sun, 09 Sep 2001 01:47:00 GMT")], ""), Some(20));
    assert_eq!(wait(429, &[("retry-after", "-5")], ""), Some(1));
    assert_eq!(wait(429, &[("retry-after", "999999999")], ""), Some(3600));
    assert_eq!(wait(403, &[left, reset], "Resource not accessible by integration"), None);
    assert_eq!(wait(200, &[spent, reset], ""), None);
}

#[test]
fn only_a_refusal_lasts_and_no_message_holds_a_secret() {
    let message = format!("{}\nsample-token", "x".repeat(190));
    for (statuses, is_lasting) in [([301, 401, 403, 404, 422], true), ([408, 409, 500, 502, 503], false)] {
        for status in statuses {
            let error = answer(status, &[], &message).error(Kind::GitHub, &["sample-token".to_owned()]);
            assert_eq!(error.is_lasting(), is_lasting, "{error}");
            assert!(error.to_string().contains("x[secret]) to GET /user."), "{error}");
        }
    }
}
