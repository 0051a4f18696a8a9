//! Long values as diffs, and secrets inside them.

use super::*;
use crate::Mark;

fn diff(live: impl Into<Json>, planned: impl Into<Json>, secrets: &[&str]) -> Vec<String> {
    let change = entry("a.b", &["update"], json!({"v": live.into()}), json!({"v": planned.into()}));
    let case = Case { secrets: secrets.iter().map(|secret| (*secret).to_owned()).collect(), ..Case::default() };
    let review = case.review(&plan(&[change]));
    assert!(secrets.iter().all(|secret| !shown(&review).contains(secret)), "{}", shown(&review));
    let sign = |mark| match mark {
        Mark::Same => ' ',
        Mark::Removed => '-',
        Mark::Added => '+',
        Mark::Skipped => '~',
    };
    review.lines[0].attributes[0]
        .diff
        .iter()
        .flatten()
        .map(|line| format!("{}{}", sign(line.mark), line.text))
        .collect()
}

#[test]
fn json_is_compared_by_its_meaning() {
    let found = diff(r#"{"b":["get"],"a":1}"#, "{\n\"a\": 1, \"b\": [\"put\"]}", &[]);
    assert_eq!(found, [" {", r#"   "a": 1,"#, r#"   "b": ["#, r#"-    "get""#, r#"+    "put""#, "   ]", " }"]);
}

#[test]
fn a_long_text_shows_its_changes_with_three_lines_around() {
    let text = |tenth: &str| {
        (1..=20).map(|n| if n == 10 { format!("{tenth}\n") } else { format!("{n}\n") }).collect::<String>()
    };
    let expected = ["~6 unchanged lines", " 7", " 8", " 9", "-old", "+new", " 11", " 12", " 13", "~8 unchanged lines"];
    assert_eq!(diff(text("old"), text("new"), &[]), expected);
    assert_eq!(diff("short", "shorter", &[]), [""; 0]);
}

#[test]
fn one_new_item_of_a_long_set_is_one_line() {
    let found = diff(vec!["m", "n", "o", "p"], vec!["b", "m", "n", "o", "p"], &[]);
    assert_eq!(found.iter().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>(), ["+\"b\""]);
}

#[test]
fn p8_a_diff_hides_secrets_however_its_text_escapes_them() {
    assert_eq!(diff("a\nkey=hunter2\n", "b\nkey=hunter2\n", &["hunter2"]), ["-a", "+b", " key=(sensitive)"]);
    let found = diff(r#"{"key":"hunter\u0032","n":1}"#, r#"{"key":"hunter\u0032","n":2}"#, &["hunter2"]);
    assert!(found.contains(&r#"   "key": "(sensitive)","#.to_owned()), "{found:?}");
}

#[test]
fn p8_a_secret_is_found_in_a_url_and_at_any_place_in_base64() {
    use base64::prelude::{BASE64_STANDARD, Engine as _};
    let mut secrets = crate::Secrets::default();
    secrets.add("p@ss word/1");
    let masker = secrets.masker();
    assert_eq!(masker.mask("db://u:p%40ss+word%2F1@host"), "db://u:(sensitive)@host");
    for prefix in ["", "u:", "app:", "abc"] {
        let masked = masker.mask(&BASE64_STANDARD.encode(format!("{prefix}p@ss word/1!")));
        assert!(masked.contains("(sensitive)") && masked.len() <= "(sensitive)".len() + 12, "{masked}");
    }
}

#[test]
fn a_set_that_the_refresh_sorted_anew_is_no_drift() {
    let rules = |first: Json, second: Json| json!({"rule": [first, second]});
    let state = rules(json!({"port": 1, "note": null}), json!({"port": 2, "note": null}));
    let live = rules(json!({"port": 2, "note": ""}), json!({"port": 1, "note": ""}));
    assert_eq!(review(&with(plan(&[]), "resource_drift", json!([entry("a.b", &["update"], state, live)]))).drift, []);
}
