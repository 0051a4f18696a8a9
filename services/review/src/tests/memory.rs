//! Drift across runs: what a refresh has absorbed, and what the configuration has adopted.

use super::*;
use crate::{Memory, Verdict};

/// The review, and the memory after it, by way of its stored form.
fn after(memory: Memory, plan: &Json, main: &str) -> (Review, Memory) {
    let history = History { memory: Some(memory), ..History::default() };
    let reviewed = Case { history, config: configuration(&[("main.tf", main)]), ..Case::default() }
        .run(plan.to_string().as_bytes());
    (reviewed.review, serde_json::from_str(&serde_json::to_string(&reviewed.memory).unwrap()).unwrap())
}

fn size(gigabytes: u32) -> Json {
    json!({"size": gigabytes})
}

fn refresh(actions: &[&str], state: Json, live: Json) -> Json {
    with(plan(&[]), "resource_drift", json!([entry("a.b", actions, state, live)]))
}

fn resize(live: u32, planned: u32) -> Json {
    plan(&[entry("a.b", &["update"], size(live), size(planned))])
}

fn left_alone(state: u32, live: u32) -> Json {
    with(
        refresh(&["update"], size(state), size(live)),
        "resource_changes",
        json!([entry("a.b", &["no-op"], size(live), size(live))]),
    )
}

#[test]
fn p4_drift_that_a_refresh_absorbed_still_needs_a_signature() {
    let (_, absorbed) = after(Memory::default(), &refresh(&["update"], size(40), size(80)), "");
    let (_, absorbed) = after(absorbed, &plan(&[]), "");
    let (review, _) = after(absorbed.clone(), &resize(80, 40), "");
    assert_eq!(
        (attributes(&review.lines[0]), review.verdict),
        (vec!["size drift: 40 | 80 | 40".to_owned()], Verdict::NeedsSignOff)
    );
    assert_eq!(attributes(&after(absorbed.clone(), &resize(80, 50), "").0.lines[0]), ["size both: 40 | 80 | 50"]);

    let (_, twice) = after(absorbed, &refresh(&["update"], size(80), size(90)), "");
    let (review, reverted) = after(twice, &resize(90, 40), "");
    assert_eq!(attributes(&review.lines[0]), ["size drift: 40 | 90 | 40"]);
    assert_eq!(after(reverted.accepted(), &resize(90, 40), "").0.verdict, Verdict::Safe);
}

#[test]
fn p4_a_deletion_that_a_refresh_absorbed_is_still_a_recreation() {
    let create = plan(&[entry("a.b", &["create"], Json::Null, size(40))]);
    let (_, absorbed) = after(Memory::default(), &refresh(&["delete"], size(40), Json::Null), "");
    let (review, recreated) = after(absorbed, &create, "");
    assert_eq!((review.verdict, finding_kinds(&review)), (Verdict::NeedsSignOff, vec!["reverts_drift".to_owned()]));
    assert_eq!(after(recreated.accepted(), &create, "").0.verdict, Verdict::Safe);
}

#[test]
fn drift_that_the_configuration_adopted_is_settled_although_the_state_lags() {
    let (_, adopted) = after(Memory::default(), &left_alone(40, 80), "");
    let (review, _) = after(adopted.accepted(), &update(size(40), size(80), size(100)), "");
    assert_eq!(attributes(&review.lines[0]), ["size config: 80 | 80 | 100"]);
}

#[test]
fn drift_under_ignore_changes_is_not_adopted() {
    let ignoring = "resource \"a\" \"b\" {\n  lifecycle { ignore_changes = [size] }\n}";
    let (_, ignored) = after(Memory::default(), &left_alone(40, 80), ignoring);
    assert_eq!(attributes(&after(ignored.accepted(), &resize(80, 40), "").0.lines[0]), ["size drift: 40 | 80 | 40"]);
}

#[test]
fn p8_a_remembered_secret_stays_hidden_after_its_mark_is_gone() {
    let drift = entry("a.b", &["update"], json!({"key": "old-secret"}), json!({"key": "other"}));
    let drift = with(drift, "change.before_sensitive", json!({"key": true}));
    let (_, absorbed) = after(Memory::default(), &with(plan(&[]), "resource_drift", json!([drift])), "");
    let (review, _) =
        after(absorbed, &plan(&[entry("a.b", &["update"], json!({"key": "other"}), json!({"key": "new"}))]), "");
    assert!(review.lines[0].needs_sign_off && !shown(&review).contains("old-secret"), "{}", shown(&review));
}

#[test]
fn a_guard_is_restored_only_once_it_is_as_strong_as_before() {
    let ignoring = |list| {
        configuration(&[(
            "main.tf",
            &format!("resource \"a\" \"b\" {{\nlifecycle {{ ignore_changes = [{list}] }}\n}}"),
        )])
    };
    let (mut memory, mut restored) = (Memory::default(), Vec::new());
    for step in ["tags", "tags, a", "tags, a, b", "tags, a", "tags.x"].windows(2) {
        let history = History { memory: Some(memory), ..History::default() };
        let case = Case { base: ignoring(step[0]), config: ignoring(step[1]), history, ..Case::default() };
        let reviewed = case.run(plan(&[]).to_string().as_bytes());
        memory = serde_json::from_value(json!(reviewed.memory)).unwrap();
        memory.note_weakenings("run", &reviewed.review.overrides);
        restored.push(reviewed.restored.len());
    }
    assert_eq!(restored, [0, 0, 0, 1]);
}

#[test]
fn p4_a_rename_does_not_take_an_object_out_of_a_stateful_pattern() {
    let mut case = Case { patterns: vec!["*orders*".to_owned()], exemptions: vec!["*".to_owned()], ..Case::default() };
    let rename = plan(&[with(bare("a.main", &["no-op"]), "previous_address", json!("a.orders"))]);
    case.guarded_earlier = case.run(rename.to_string().as_bytes()).guarded;
    let line = case.review(&plan(&[bare("a.main", &["delete", "create"])])).lines.remove(0);
    assert!(line.stateful && line.needs_sign_off);
}
