//! What a release's API said about its data, which every later release must still say.

use std::collections::BTreeMap;
use std::fs;

use chrono::{DateTime, Utc};
use interlock_integration_tests::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::sample::Sample;

const QUESTIONS: &str = "tests/suite/upgrades/questions.txt";
const ANSWERS: &str = "answers.json";
const NOT_ENDED: [&str; 4] = ["queued", "awaiting_approval", "applying", "interrupted"];

/// Asks what `questions.txt` lists, and writes one answer on each line.
pub fn record(sample: &Sample, admin: &Client, packed_at: DateTime<Utc>) {
    let mut lines = Vec::new();
    for question in super::making::lines_of(QUESTIONS) {
        let mut words = question.split_whitespace();
        let (template, selection) = (words.next().unwrap(), Vec::from_iter(words));
        let paths = paths(admin, template);
        assert!(!paths.is_empty(), "the sample has nothing for {template}");
        for path in paths {
            let mut answer = ask(admin, &path);
            // Each server that opens the sample makes its own messages of the story's last events.
            if let Some(deliveries) = answer.as_array_mut().filter(|_| path.ends_with("/deliveries")) {
                deliveries.retain(|one| one["message"]["at"].text().parse::<DateTime<Utc>>().unwrap() < packed_at);
            }
            select(&mut answer, &selection, true);
            assert!(answer != json!([]) && answer != json!({}) || path != template, "nothing is left of {path}");
            lines.push(format!("{}: {answer}", json!(path)));
        }
    }
    fs::write(sample.release.join(ANSWERS), format!("{{\n{}\n}}\n", lines.join(",\n"))).unwrap();
}

pub fn assert_all(sample: &Sample, admin: &Client) {
    assert_answers(sample, admin, |_| true);
}

/// Only what no later work changes: every version of a state, and every log.
pub fn assert_history(sample: &Sample, admin: &Client) {
    assert_answers(sample, admin, |path| is_state(path) || path.ends_with("/log"));
}

fn assert_answers(sample: &Sample, admin: &Client, is_asked: fn(&str) -> bool) {
    let mut answers: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(sample.release.join(ANSWERS)).unwrap()).unwrap();
    answers.retain(|path, _| is_asked(path));
    assert!(answers.len() > 10, "too few answers are on record");
    let changed: Vec<String> = answers.iter().flat_map(|(path, then)| lost(path, then, &ask(admin, path))).collect();
    assert!(changed.is_empty(), "the answers of {} have changed:\n{}", sample.release.display(), changed.join("\n"));
}

/// A state is known by its digest, since it must stay the same byte for byte.
fn ask(admin: &Client, path: &str) -> Value {
    let reply = admin.call("GET", path, None);
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);
    match is_state(path) {
        true => json!({"sha256": hex::encode(Sha256::digest(&reply.body))}),
        false => serde_json::from_str(&reply.body.replace(&admin.url, "SERVER")).unwrap(),
    }
}

fn is_state(path: &str) -> bool {
    path.contains("/state?version=")
}

fn paths(admin: &Client, template: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for workspace in admin.get("workspaces").each("name") {
        let path = template.replace("{workspace}", workspace);
        let ids = |name: &str, list: &str, is_wanted: fn(&Value) -> bool| -> Vec<String> {
            let list = admin.get(format!("workspaces/{workspace}/{list}"));
            list.list().iter().filter(|one| is_wanted(one)).map(|one| path.replace(name, one["id"].text())).collect()
        };
        paths.extend(match template.rsplit_once('{').and_then(|(_, rest)| rest.split('}').next()) {
            Some("version") => ids("{version}", "state/versions", |_| true),
            Some("run") => ids("{run}", "runs", |_| true),
            Some("ended_run") => ids("{ended_run}", "runs", |run| !NOT_ENDED.contains(&run["status"].text())),
            _ => vec![path.clone()],
        });
    }
    paths.dedup();
    paths
}

fn select(answer: &mut Value, selection: &[&str], is_top: bool) {
    match answer {
        Value::Array(list) => list.iter_mut().for_each(|one| select(one, selection, is_top)),
        Value::Object(fields) => {
            let says = |sign: char, name: &str| selection.iter().any(|word| word.strip_prefix(sign) == Some(name));
            let keeps_all = !is_top || !selection.iter().any(|word| word.starts_with('+'));
            fields.retain(|name, _| !says('-', name) && (keeps_all || says('+', name)));
            fields.values_mut().for_each(|field| select(field, selection, false));
        }
        _ => {}
    }
}

/// What was said then and is not said now. An object may have gained fields, and a list entries.
fn lost(place: &str, then: &Value, now: &Value) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let of_field = |(name, then): (&String, &Value)| match now.get(name) {
                Some(now) => lost(&format!("{place} .{name}"), then, now),
                None => vec![format!("{place} .{name} is gone")],
            };
            then.iter().flat_map(of_field).collect()
        }
        (Value::Array(then), Value::Array(now)) if then.len() <= now.len() => {
            let mut rest = now.iter();
            if then.iter().all(|then| rest.any(|now| lost(place, then, now).is_empty())) {
                return Vec::new();
            }
            then.iter().zip(now).flat_map(|(then, now)| lost(&format!("{place} []"), then, now)).collect()
        }
        _ if then == now => Vec::new(),
        _ => vec![format!("{place} was {:.200}, and is {:.200}", then.to_string(), now.to_string())],
    }
}

#[test]
fn an_answer_may_gain_fields_and_entries_but_lose_and_change_none() {
    let then = json!({"name": "prod", "held": null, "runs": [{"id": 1}, {"id": 2}]});
    let more = json!({"name": "prod", "held": null, "runs": [{"id": 3}, {"id": 1, "new": 1}, {"id": 2}], "new": 1});
    assert_eq!(lost("", &then, &more), Vec::<String>::new());
    for less in [
        json!({"name": "prod", "runs": [{"id": 1}, {"id": 2}]}),
        json!({"name": "other", "held": null, "runs": [{"id": 1}, {"id": 2}]}),
        json!({"name": "prod", "held": null, "runs": [{"id": 2}, {"id": 1}]}),
        json!({"name": "prod", "held": null, "runs": [{"id": 1}]}),
    ] {
        assert!(!lost("", &then, &less).is_empty(), "{less}");
    }
}
