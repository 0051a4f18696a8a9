//! The real plans in `tests/scenarios`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use interlock_config::Engine;
use serde_json::{Value as Json, json};

use super::sandbox::read_directory;
use super::{Case, shown};
use crate::{Cause, Check, History, Line, Memory, Review, Reviewed, Verdict};

const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios");

/// One for each engine of which the directory has a plan.
fn reviews(directory: &Path, history: History) -> impl Iterator<Item = Reviewed> {
    [("plan.json", Engine::Tofu), ("plan.terraform.json", Engine::Terraform)].into_iter().filter_map(
        move |(name, engine)| {
            let plan = fs::read(directory.join(name)).ok()?;
            println!("{}", directory.join(name).display());
            let read = |side| Some(read_directory(&directory.join(side), engine));
            Some(
                Case { base: read("base"), config: read("head"), history: history.clone(), ..Case::default() }
                    .run(&plan),
            )
        },
    )
}

pub(super) fn review_of(scenario: &str) -> Review {
    reviewed(scenario, History::default()).review
}

pub(super) fn reviewed(scenario: &str, history: History) -> Reviewed {
    reviews(&Path::new(SCENARIOS).join(scenario), history).next().unwrap()
}

#[test]
fn every_scenario_gets_its_review() {
    let mut plans = 0;
    for directory in fs::read_dir(SCENARIOS).unwrap().map(|entry| entry.unwrap().path()) {
        for Reviewed { review, .. } in reviews(&directory, History::default()) {
            judge(&review, &serde_json::from_slice(&fs::read(directory.join("expect.json")).unwrap()).unwrap());
            assert!(review.lines.iter().all(|line| line.because.ends_with('.')));
            plans += 1;
        }
    }
    assert!(plans >= 170, "only {plans} plans were found");
}

#[test]
fn p8_no_scenario_shows_a_secret_in_its_drift() {
    let check = History { memory: Some(Memory::default()), check: Some(Check::default()), ..History::default() };
    for directory in fs::read_dir(SCENARIOS).unwrap().map(|entry| entry.unwrap().path()) {
        for Reviewed { review, drifted, .. } in reviews(&directory, check.clone()) {
            let expect: Json = serde_json::from_slice(&fs::read(directory.join("expect.json")).unwrap()).unwrap();
            let stored = json!(drifted).to_string();
            assert!(
                list(&expect["secrets"]).iter().all(|secret| !stored.contains(secret.as_str().unwrap())),
                "{stored}"
            );
            // A check that would change something is never in sync.
            assert!(review.lines.is_empty() || !drifted.is_empty());
        }
    }
}

fn judge(review: &Review, expect: &Json) {
    assert_eq!(json!(review.summary), expect["summary"]);
    assert_eq!(review.lines.len(), list(&expect["lines"]).len());
    for expected in list(&expect["lines"]) {
        let is_it = |line: &&Line| {
            expected["address"] == line.address && line.deposed.is_some() == (expected["deposed"] == true)
        };
        judge_line(review.lines.iter().find(is_it).unwrap(), expected);
    }
    if let Some(expected) = expect.get("drift") {
        assert_eq!(set(review.drift.iter().map(|drift| json!(drift.address))), set(list(expected).to_vec()));
    }
    let found = review.overrides.iter().map(|found| json!({"address": found.address, "kind": found.kind}));
    assert_eq!(set(found), set(list(&expect["overrides"]).to_vec()));
    if let Some(expected) = expect.get("findings") {
        assert_eq!(set(review.findings.iter().map(|finding| json!(finding.kind))), set(list(expected).to_vec()));
    }
    assert!(expect.get("verdict").is_none_or(|verdict| *verdict == json!(review.verdict)), "{}", review.verdict);
    for secret in list(&expect["secrets"]) {
        assert!(!shown(review).contains(secret.as_str().unwrap()), "{secret} is shown");
    }
}

fn judge_line(line: &Line, expected: &Json) {
    let found = json!(line);
    for key in ["action", "create_first", "stateful", "forced_by"] {
        assert!(expected.get(key).is_none_or(|value| *value == found[key]), "{key} of {found}");
    }
    if let Some(causes) = expected.get("causes") {
        let overwrites_drift = list(causes).contains(&json!(Cause::Drift));
        assert_eq!(line.needs_sign_off, line.action.is_destructive() || overwrites_drift, "{found}");
    }
    let attributes = expected["attributes"].as_object().cloned().unwrap_or_default();
    assert!(expected.get("causes").is_none_or(|causes| *causes == found["causes"]), "causes of {found}");
    for (path, cause) in attributes {
        let mut below =
            line.attributes.iter().filter(|found| format!("{}.", found.path).starts_with(&format!("{path}.")));
        assert!(below.any(|found| json!(found.cause) == cause), "{path} of {found}");
    }
}

#[test]
fn a_replace_shows_the_edit_and_none_of_the_sixty_computed_values() {
    let review = review_of("db-one-line-replace");
    let line = &review.lines[0];
    assert_eq!(super::attributes(line), ["storage_encrypted config: false | false | true"]);
    assert!(line.attributes[0].forces_replacement);
    assert_eq!(line.stateful_because.as_deref(), Some("Destroying it loses its databases."));
}

#[test]
fn a_clock_that_moved_is_no_drift() {
    assert_eq!(review_of("db-tag-only").drift, []);
}

#[test]
fn a_tag_is_shown_once() {
    let review = review_of("console-tag-reverted");
    assert_eq!(super::attributes(&review.lines[0]), [r#"tags.team drift: "travel" | "payments" | "travel""#]);
}

#[test]
fn a_refresh_that_found_drift_has_something_to_apply() {
    let review = review_of("refresh-only");
    assert_eq!(review.verdict, Verdict::Safe);
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn set(values: impl IntoIterator<Item = Json>) -> BTreeSet<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}
